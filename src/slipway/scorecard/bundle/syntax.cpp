#include "slipway/scorecard/bundle/syntax.hpp"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "slipway/base/text/text.hpp"

namespace slipway::scorecard {
namespace {

constexpr std::string_view digits = "0123456789";
constexpr std::string_view label_letters = "abcdefghijklmnopqrstuvwxyz0123456789-";

bool is_uint64(std::string_view text) {
  std::uint64_t value = 0;
  return consists_of(text, digits) &&
         std::from_chars(text.data(), text.data() + text.size(), value).ec == std::errc{};
}

bool is_number(std::string_view text) {
  return is_uint64(text) && (text.size() == 1 || !text.starts_with('0'));
}

bool all_parts(std::string_view text, bool (*fits)(std::string_view)) {
  return !text.empty() && std::ranges::all_of(split(text, '.'), fits);
}

bool is_identifier(std::string_view text) {
  return consists_of(to_lower(text), label_letters);
}

std::string with_zeros_for_x(std::string version) {
  if (const auto at = version.find(".x.x"); at != std::string::npos) version.erase(at, 2);
  if (const auto at = version.find(".x"); at != std::string::npos) version[at + 1] = '0';
  return std::ranges::count(version, '.') == 1 ? version + ".0" : version;
}

/// An "x" anywhere makes OLM take the version for a wildcard, and drop an operator that it does not know.
bool is_comparison(std::string_view text) {
  const auto version = text.substr(std::min(text.find_first_of(digits), text.size()));
  const auto sign = text.substr(0, text.size() - version.size());
  const bool needs_upper_end = is_one_of(sign, {"", "=", "==", "!", "!=", "<=", ">"});
  if (!contains(text, "x")) return (needs_upper_end || sign == "<" || sign == ">=") && is_semver(version);
  const bool has_upper_end = version.ends_with(".x") && std::ranges::count(version, '.') <= 2;
  return (has_upper_end || !needs_upper_end) && is_semver(with_zeros_for_x(std::string{version}));
}

/// A space after "<", ">" or "=" ends no word, and OLM overlooks a word of one character.
std::vector<std::string> words_of_range(std::string_view text) {
  std::vector<std::string> words;
  bool goes_on = false;
  for (const auto piece : split(text, ' ')) {
    if (piece.empty()) continue;
    const bool is_continued = consists_of(piece.substr(piece.size() - 1), "<>=") && piece.end() != text.end();
    if (goes_on) words.back() += piece;
    if (!goes_on && (piece.size() > 1 || is_continued)) words.emplace_back(piece);
    goes_on = is_continued;
  }
  return words;
}

bool is_host(std::string_view text) {
  const auto colon = text.rfind(':');
  const bool has_port = colon != std::string_view::npos && !(text.starts_with('[') && text.ends_with(']'));
  const auto is_refused = [](char c) { return contains(" @%\\^`{|}", {&c, 1}); };
  return !text.empty() && std::ranges::none_of(text, is_refused) &&
         (!text.starts_with('[') || contains(text, "]")) &&
         (!has_port || text.find_first_not_of(digits, colon + 1) == std::string_view::npos);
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
  if (!all_parts(core, is_uint64)) return false;
  return numbers < 3 ? core == text
                     : numbers == 3 && is_semver("0.0.0" + std::string{text.substr(core.size())});
}

bool is_semver_range(std::string_view text) {
  const auto words = words_of_range(text);
  return !words.empty() && words.front() != "||" && words.back() != "||" &&
         std::ranges::all_of(words,
                             [](const std::string& word) { return word == "||" || is_comparison(word); });
}

bool is_webhook_url(std::string_view text) {
  constexpr std::string_view scheme = "https://";
  if (text.ends_with('#')) text.remove_suffix(1);
  if (text.ends_with('?')) text.remove_suffix(1);
  if (!to_lower(text).starts_with(scheme)) return false;
  for (auto rest = cut(text, "%"); rest.found; rest = cut(rest.after, "%")) {
    if (rest.after.size() < 2 || !consists_of(rest.after.substr(0, 2), "0123456789abcdefABCDEF")) {
      return false;
    }
  }
  const auto is_refused = [](unsigned char c) { return c < ' ' || c == 0x7F || c == '?' || c == '#'; };
  return std::ranges::none_of(text, is_refused) && is_host(cut(text.substr(scheme.size()), "/").before);
}

bool is_printable_line(std::string_view text) {
  using namespace std::string_view_literals;
  // Controls, odd spaces, invisible marks and private use. UTF-8 sorts as its code points do.
  for (const auto& [first, last] : {std::pair{"\0"sv, "\x1F"sv},
                                    {"\x7F", "\x7F"},
                                    {"\xC2\x80", "\u00A0"},
                                    {"\u00AD", "\u00AD"},
                                    {"\u2000", "\xE2\x80\x8F"},
                                    {"\u2028", "\u202F"},
                                    {"\u205F", "\u206F"},
                                    {"\u3000", "\u3000"},
                                    {"\uE000", "\uF8FF"},
                                    {"\uFEFF", "\uFEFF"}}) {
    for (std::size_t at = 0; at < text.size(); ++at) {
      const auto here = text.substr(at, first.size());
      if (here >= first && here <= last) return false;
    }
  }
  return true;
}

}  // namespace slipway::scorecard
