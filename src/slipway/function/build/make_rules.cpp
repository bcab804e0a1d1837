#include "slipway/function/build/make_rules.hpp"

#include <utility>

#include "slipway/base/text/text.hpp"

namespace slipway::function {
namespace {

void add_words(std::string_view text, std::vector<Path>& words) {
  std::string word;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (is_one_of(text.substr(at, 2), {"\\ ", "\\#", "\\:", "$$"})) {
      word += text[++at];
    } else if (text[at] != ' ') {
      word += text[at];
    } else if (!word.empty()) {
      words.emplace_back(std::exchange(word, {}));
    }
  }
  if (!word.empty()) words.emplace_back(word);
}

}  // namespace

std::vector<Path> prerequisites_in(std::string_view makefile) {
  std::vector<Path> paths;
  std::string rule;
  for (const auto line : split(makefile, '\n')) {
    rule += line;
    if (rule.ends_with('\\')) {
      rule.back() = ' ';
      continue;
    }
    if (!rule.starts_with('\t') && !rule.starts_with('#')) add_words(cut(rule, ": ").after, paths);
    rule.clear();
  }
  return paths;
}

}  // namespace slipway::function
