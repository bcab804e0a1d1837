#include "slipway/scorecard/syntax.hpp"

#include <algorithm>
#include <string>
#include <utility>

#include "slipway/base/text.hpp"

namespace slipway::scorecard {
namespace {

constexpr std::string_view digits = "0123456789";
constexpr std::string_view label_letters = "abcdefghijklmnopqrstuvwxyz0123456789-";

bool is_number(std::string_view text) {
  return consists_of(text, digits) && (text.size() == 1 || !text.starts_with('0'));
}

bool all_parts(std::string_view text, bool (*fits)(std::string_view)) {
  return !text.empty() && std::ranges::all_of(split(text, '.'), fits);
}

bool is_identifier(std::string_view text) {
  return consists_of(to_lower(text), label_letters);
}

bool is_comparison(std::string_view text) {
  const auto version = text.substr(std::min(text.find_first_of(digits), text.size()));
  if (!is_one_of(text.substr(0, text.size() - version.size()),
                 {"", "=", "==", "!", "!=", "<", "<=", ">", ">="})) {
    return false;
  }
  const auto parts = split(version, '.');
  if (parts.size() < 2 || parts.size() > 3 || parts.back() != "x") return is_semver(version);
  return is_number(parts[0]) && (parts[1] == "x" || is_number(parts[1]));
}

}  // namespace

bool is_semver(std::string_view text) {
  const auto build = cut(text, "+");
  const auto release = cut(build.before, "-");
  const auto is_release_part = [](std::string_view part) {
    return consists_of(part, digits) ? is_number(part) : is_identifier(part);
  };
  return split(release.before, '.').size() == 3 && all_parts(release.before, is_number) &&
         (!release.found || all_parts(release.after, is_release_part)) &&
         (!build.found || all_parts(build.after, is_identifier));
}

bool is_loose_semver(std::string_view text) {
  text = trim(text);
  if (text.starts_with('v')) text.remove_prefix(1);
  const auto core = text.substr(0, text.find_first_of("-+"));
  const auto numbers = split(core, '.').size();
  if (!all_parts(core, [](std::string_view part) { return consists_of(part, digits); })) return false;
  return numbers < 3 ? core == text
                     : numbers == 3 && is_semver("0.0.0" + std::string{text.substr(core.size())});
}

bool is_semver_range(std::string_view text) {
  std::string pending;  // a space may follow an operator
  bool complete = false;
  for (const auto word : split(text, ' ')) {
    if (word == "||" && (!std::exchange(complete, false) || !pending.empty())) return false;
    if (word == "||" || word.empty()) continue;
    pending += word;
    if (consists_of(word, "<>=!")) continue;
    complete = is_comparison(std::exchange(pending, {}));
    if (!complete) return false;
  }
  return complete && pending.empty();
}

bool is_plausible_cel(std::string_view text) {
  constexpr std::string_view opening = "([{";
  constexpr std::string_view closing = ")]}";
  text = trim(text);
  std::string awaited;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (awaited.ends_with('"') || awaited.ends_with('\'')) {
      if (c == '\\') ++at;
      if (c == awaited.back()) awaited.pop_back();
    } else if (c == '"' || c == '\'') {
      awaited += c;
    } else if (const auto kind = opening.find(c); kind != std::string_view::npos) {
      awaited += closing[kind];
    } else if (contains(closing, {&c, 1})) {
      if (!awaited.ends_with(c)) return false;
      awaited.pop_back();
    }
  }
  return awaited.empty() && !text.empty() && !contains("&|=<>!+-*/%.,?:", text.substr(text.size() - 1));
}

}  // namespace slipway::scorecard
