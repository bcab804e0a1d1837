#include <algorithm>
#include <cctype>

#include "slipway/gotemplate/functions.hpp"
#include "slipway/gotemplate/runtime/runes.hpp"

namespace slipway::gotemplate {
namespace {

constexpr char32_t no_rune = last_rune + 1;

/// Rewrites each rune, knowing the one before it. The text counts as following a space.
Value rewritten(const Value& text, char32_t (*rewrite)(char32_t code, char32_t before)) {
  Text out;
  char32_t before = ' ';
  for (auto rest = text.text(); !rest.empty();) {
    const auto code = take_rune(rest).code;
    if (const auto result = rewrite(code, before); result != no_rune) out += to_utf8(result);
    before = code;
  }
  return out.take();
}

char32_t to_upper(char32_t code, char32_t) {
  return upper_case(code);
}
char32_t to_lower(char32_t code, char32_t) {
  return lower_case(code);
}
char32_t swap_case(char32_t code, char32_t) {
  return lower_case(code) != code ? lower_case(code) : upper_case(code);
}
char32_t drop_space(char32_t code, char32_t) {
  return is_space(code) ? no_rune : code;
}
char32_t keep_initial(char32_t code, char32_t before) {
  return is_space(before) && !is_space(code) ? code : no_rune;
}
char32_t untitle(char32_t code, char32_t before) {
  return is_space(before) ? lower_case(code) : code;
}

char32_t title(char32_t code, char32_t before) {
  const bool starts_word = before < 0x80 ? !is_word_rune(before) : is_space(before);
  return starts_word ? upper_case(code) : code;
}

bool is_connector(char32_t code) {
  return code == '-' || code == '_' || is_space(code);
}

/// Of a run of connectors between words, the last is dropped. "HTTP_server" gives "HttpServer".
Value camel_case(Values in) {
  Text out;
  bool any_word = false;
  bool in_capitals = false;
  char32_t before = ' ';
  for (auto rest = in[0].text(); !rest.empty();) {
    const auto code = take_rune(rest).code;
    auto ahead = rest;
    if (!is_connector(code)) {
      in_capitals = (in_capitals || is_connector(before)) && lower_case(code) != code;
      out += to_utf8(is_connector(before) ? upper_case(code) : in_capitals ? lower_case(code) : code);
      any_word = true;
    } else if (!any_word || ahead.empty() || is_connector(take_rune(ahead).code)) {
      out += to_utf8(code);
    }
    before = code;
  }
  return out.take();
}

enum class Sort { none, connector, punctuation, upper, lower, number, other };

Sort sort_of_first(std::string_view text) {
  if (text.empty()) return Sort::none;
  const auto code = take_rune(text).code;
  if (is_connector(code)) return Sort::connector;
  if (std::u32string_view{U"!\"#%&'()*,./:;?@[\\]{}"}.find(code) != text.npos) return Sort::punctuation;
  if (lower_case(code) != code) return Sort::upper;
  const bool is_ideograph = (code >= 0x3400 && code <= 0x9FCC) || (code >= 0x20000 && code <= 0x2B81D);
  if (is_letter(code) && !is_ideograph) return Sort::lower;
  return is_digit(code) ? Sort::number : Sort::other;
}

struct Word {
  Sort sort = Sort::none;
  std::string_view text;
};

/// "HTTPServer2" is "HTTP", "Server" and "2".
Word take_word(std::string_view& text) {
  const auto whole = text;
  const auto sort = sort_of_first(text);
  if (sort == Sort::none) return {};
  take_rune(text);
  const auto run = sort == Sort::upper && sort_of_first(text) == Sort::lower ? Sort::lower : sort;
  while (sort_of_first(text) == run ||
         (run == Sort::punctuation && (text.starts_with('-') || text.starts_with('_')))) {
    auto after = text;
    take_rune(after);
    if (run == Sort::upper && sort_of_first(after) == Sort::lower) break;
    text = after;
  }
  return {sort, whole.substr(0, whole.size() - text.size())};
}

/// A number ends the word before it, as in "bld4_floor", unless small letters follow it, as in "http_2xx".
Value in_small_words(std::string_view text, char connector) {
  const auto parts_words = [](Sort sort) { return sort <= Sort::punctuation; };
  Text out;
  auto before = Sort::none;
  bool in_number = false;
  while (!text.empty()) {
    spend();
    const auto word = take_word(text);
    const bool goes_on = in_number && (word.sort == Sort::lower || word.sort == Sort::number);
    const bool is_suffix = word.sort == Sort::number && sort_of_first(text) != Sort::lower;
    if (!parts_words(before) && !parts_words(word.sort) && !goes_on && !is_suffix) out += connector;
    for (auto rest = word.text; !rest.empty();) {
      const auto code = take_rune(rest).code;
      out += word.sort == Sort::connector ? std::string{connector} : to_utf8(lower_case(code));
    }
    in_number = goes_on || word.sort == Sort::number;
    before = word.sort;
  }
  return out.take();
}

/// At most `width` bytes from about `offset`, with dots for what is dropped.
std::string abbreviated(std::string_view text, std::int64_t offset, std::int64_t width) {
  const auto size = std::ssize(text);
  if (width < 4 || (offset > 0 && width < 7) || size <= width) return std::string{text};
  const auto room = width - 3;
  offset = std::min(offset, size - room);
  if (offset <= 4) return std::string{text.substr(0, room)} + "...";
  return "..." + abbreviated(text.substr(offset), 0, room);
}

Value wrapped(std::string_view text, std::int64_t columns, std::string_view newline, bool breaks_words) {
  const std::size_t width = std::max<std::int64_t>(columns, 1);
  Text out;
  for (; text.size() > width; spend()) {
    if (text[0] == ' ') {
      text.remove_prefix(1);
      continue;
    }
    auto space = text.rfind(' ', width);
    if (space == text.npos && !breaks_words) space = text.find(' ');
    if (space == text.npos && !breaks_words) break;
    out += text.substr(0, std::min(space, breaks_words ? width : space));
    out += newline.empty() ? "\n" : newline;
    text.remove_prefix(space == text.npos ? width : space + 1);
  }
  out += text;
  return out.take();
}

}  // namespace

Functions word_functions() {
  return {
      {"upper", "s", [](Values in) { return rewritten(in[0], to_upper); }},
      {"lower", "s", [](Values in) { return rewritten(in[0], to_lower); }},
      {"title", "s", [](Values in) { return rewritten(in[0], title); }},
      {"untitle", "s", [](Values in) { return rewritten(in[0], untitle); }},
      {"swapcase", "s", [](Values in) { return rewritten(in[0], swap_case); }},
      {"nospace", "s", [](Values in) { return rewritten(in[0], drop_space); }},
      {"initials", "s", [](Values in) { return rewritten(in[0], keep_initial); }},
      {"camelcase", "s", camel_case},
      {"snakecase", "s", [](Values in) { return in_small_words(in[0].text(), '_'); }},
      {"kebabcase", "s", [](Values in) { return in_small_words(in[0].text(), '-'); }},
      {"abbrev", "is", [](Values in) -> Value { return abbreviated(in[1].text(), 0, in[0].integer()); }},
      {"abbrevboth", "iis",
       [](Values in) -> Value { return abbreviated(in[2].text(), in[0].integer(), in[1].integer()); }},
      {"wrap", "is", [](Values in) { return wrapped(in[1].text(), in[0].integer(), "\n", false); }},
      {"wrapWith", "iss",
       [](Values in) { return wrapped(in[2].text(), in[0].integer(), in[1].text(), true); }},
  };
}

}  // namespace slipway::gotemplate
