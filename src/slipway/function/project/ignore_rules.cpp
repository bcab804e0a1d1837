#include "slipway/function/project/ignore_rules.hpp"

#include <algorithm>
#include <climits>
#include <cwctype>

#include "slipway/base/error.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/base/text/unicode.hpp"

namespace slipway::function {
namespace {

using Bytes = std::bitset<256>;

bool skip(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

/// Takes a backslash in front of it along. Nothing at the end of the text.
std::optional<unsigned char> take_byte(std::string_view& text) {
  skip(text, "\\");
  if (text.empty()) return std::nullopt;
  const auto byte = static_cast<unsigned char>(text.front());
  text.remove_prefix(1);
  return byte;
}

/// For a name such as "digit".
std::optional<Bytes> character_class(std::string_view name) {
  const auto type = std::wctype(std::string{name}.c_str());
  if (type == 0) return std::nullopt;
  Bytes members;
  for (std::wint_t each = 0; each <= SCHAR_MAX; ++each) members[each] = std::iswctype(each, type) != 0;
  return members;
}

/// `text` begins after the "[".
std::optional<Bytes> take_brackets(std::string_view& text) {
  const bool is_negated = skip(text, "!") || skip(text, "^");
  Bytes members;
  for (bool is_first = true; is_first || !skip(text, "]"); is_first = false) {
    if (const auto [inside, rest, is_closed] = cut(text, "]");
        is_closed && inside.size() >= 3 && inside.starts_with("[:") && inside.ends_with(':')) {
      const auto named = character_class(inside.substr(2, inside.size() - 3));
      if (!named) return std::nullopt;
      members |= *named;
      text = rest;
      continue;
    }
    const auto first = take_byte(text);
    const auto last = !text.starts_with("-]") && skip(text, "-") ? take_byte(text) : first;
    if (!first || !last) return std::nullopt;
    members.set(*first);
    for (unsigned each = *first; each <= *last; ++each) members.set(each);
  }
  return is_negated ? ~members : members;
}

std::optional<Bytes> take_symbol(std::string_view& text) {
  if (skip(text, "?")) return ~Bytes{};
  if (skip(text, "[")) return take_brackets(text);
  const auto byte = take_byte(text);
  return byte ? std::optional{Bytes{}.set(*byte)} : std::nullopt;
}

/// A space after a backslash stays.
std::string_view without_trailing_spaces(std::string_view line) {
  std::size_t end = 0;
  for (std::size_t at = 0; at < line.size(); ++at) {
    if (line[at] == ' ') continue;
    at += line[at] == '\\' ? 1 : 0;
    end = at + 1;
  }
  return line.substr(0, end);
}

/// An element of `pattern` that is empty stands for any number of items. Only the last of those is ever tried
/// again, so no pattern takes exponential time.
template <class Element, class Items, class Fits>
bool matches(const std::vector<std::optional<Element>>& pattern, const Items& items, const Fits& fits) {
  auto element = pattern.begin();
  auto item = items.begin();
  std::optional<std::pair<decltype(element), decltype(item)>> retry;
  while (item != items.end()) {
    if (element != pattern.end() && !element->has_value()) {
      retry.emplace(++element, item);
    } else if (element != pattern.end() && fits(element->value(), *item)) {
      ++element;
      ++item;
    } else if (retry) {
      element = retry->first;
      item = ++retry->second;
    } else {
      return false;
    }
  }
  return std::none_of(element, pattern.end(), [](const auto& each) { return each.has_value(); });
}

}  // namespace

IgnoreRules::IgnoreRules(const std::vector<std::string>& lines) {
  for (const auto& line : lines) add(line);
}

IgnoreRules IgnoreRules::read(const Path& file) try {
  auto text = decode_text(read_file(file, mebibyte));
  std::ranges::replace(text, '\r', '\n');
  IgnoreRules rules;
  for (const auto line : split(text, '\n')) rules.add(line);
  return rules;
} catch (Error& error) {
  error.add_context(file.string());
  throw;
}

void IgnoreRules::add(std::string_view line) {
  if (line.starts_with('#')) return;
  line = without_trailing_spaces(line);
  Pattern pattern{.is_negated = skip(line, "!"), .only_directories = line.ends_with('/')};
  if (pattern.only_directories) line.remove_suffix(1);
  if (line.empty()) return;
  if (!contains(line, "/")) pattern.names.emplace_back();
  // To Git "./a" matches nothing, which no one can mean.
  if (!skip(line, "/")) skip(line, "./");

  for (bool has_more = true; has_more;) {
    std::vector<Symbol> symbols;
    while (!line.empty() && !line.starts_with('/') && !line.starts_with("\\/")) {
      if (skip(line, "*")) {
        symbols.emplace_back();
      } else if (!symbols.emplace_back(take_symbol(line))) {
        return;
      }
    }
    has_more = skip(line, "/") || skip(line, "\\/");
    const bool is_any_depth = symbols.size() > 1 && std::ranges::none_of(symbols, &Symbol::has_value);
    if (is_any_depth) pattern.names.emplace_back();
    // At the end, "**" stands for at least one name.
    if (!is_any_depth || !has_more) pattern.names.emplace_back(std::move(symbols));
  }
  patterns_.push_back(std::move(pattern));
}

std::optional<bool> IgnoreRules::excludes(const Path& relative, bool is_directory) const {
  const auto names = split(relative.native(), '/');
  const auto byte_fits = [](const Bytes& allowed, char byte) {
    return allowed.test(static_cast<unsigned char>(byte));
  };
  const auto name_fits = [&](const std::vector<Symbol>& symbols, std::string_view name) {
    return matches(symbols, name, byte_fits);
  };
  const auto last = std::find_if(patterns_.rbegin(), patterns_.rend(), [&](const Pattern& pattern) {
    return (is_directory || !pattern.only_directories) && matches(pattern.names, names, name_fits);
  });
  return last == patterns_.rend() ? std::nullopt : std::optional{!last->is_negated};
}

}  // namespace slipway::function
