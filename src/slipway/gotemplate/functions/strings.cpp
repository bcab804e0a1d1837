#include "slipway/gotemplate/runtime/strings.hpp"

#include <algorithm>
#include <set>

#include "slipway/gotemplate/functions.hpp"
#include "slipway/gotemplate/runtime/literals.hpp"
#include "slipway/gotemplate/runtime/runes.hpp"

namespace slipway::gotemplate {
namespace {

template <typename Test>
std::string_view trimmed(std::string_view text, const Test& is_unwanted) {
  const char* begin = nullptr;
  const char* end = nullptr;
  while (!text.empty()) {
    const auto rune = take_rune(text);
    if (is_unwanted(rune.code)) continue;
    if (begin == nullptr) begin = rune.bytes.begin();
    end = rune.bytes.end();
  }
  return {begin, end};
}

Value trim_all(Values in) {
  std::set<char32_t> unwanted;
  for (auto rest = in[0].text(); !rest.empty(); spend()) unwanted.insert(take_rune(rest).code);
  return trimmed(in[1].text(), [&](char32_t code) { return unwanted.contains(code); });
}

Value trim_prefix(Values in) {
  const auto text = in[1].text();
  return text.starts_with(in[0].text()) ? text.substr(in[0].text().size()) : text;
}

Value trim_suffix(Values in) {
  const auto text = in[1].text();
  return text.ends_with(in[0].text()) ? text.substr(0, text.size() - in[0].text().size()) : text;
}

Value truncate(Values in) {
  const auto count = in[0].integer();
  const auto text = in[1].text();
  return count >= 0 ? text.substr(0, count)
                    : text.substr(std::max<std::int64_t>(std::ssize(text) + count, 0));
}

Value substring(Values in) {
  const auto text = in[2].text();
  const auto begin = std::max<std::int64_t>(in[0].integer(), 0);
  auto end = in[1].integer();
  if (in[0].integer() >= 0 && (end < 0 || end > std::ssize(text))) end = std::ssize(text);
  check_bounds(begin, end, text.size());
  return text.substr(begin, end - begin);
}

std::string repeated(std::string_view text, std::int64_t count) {
  if (count < 0) throw Error{"the count is negative"};
  Text out;
  out.repeat(text, count);
  return out.take();
}

std::string replaced(std::string_view text, std::string_view old, std::string_view fresh) {
  Text out;
  for (std::size_t at = 0; (at = find_part(text, old)) != text.npos; spend()) {
    out += text.substr(0, at);
    out += fresh;
    text.remove_prefix(at + old.size());
    if (!old.empty()) continue;
    if (text.empty()) break;
    out += take_rune(text).bytes;
  }
  out += text;
  return out.take();
}

std::string indented(Values in) {
  const auto margin = repeated(" ", in[0].integer());
  return margin + replaced(in[1].text(), "\n", '\n' + margin);
}

/// At most `limit` pieces, unless that is negative. An empty separator splits between runes.
List pieces_of(std::string_view text, std::string_view separator, std::int64_t limit = -1) {
  List pieces;
  if (limit == 0 || (text.empty() && separator.empty())) return pieces;
  while (std::ssize(pieces.items()) + 1 != limit) {
    const auto at = separator.empty() ? first_runes(text, 1).size() : find_part(text, separator);
    if (at >= text.size()) break;
    pieces.add(text.substr(0, at));
    text.remove_prefix(at + separator.size());
  }
  pieces.add(text);
  return pieces;
}

Value numbered(List pieces) {
  auto& dict = Dict::make();
  for (const auto& piece : pieces.items()) dict.set(Value{"_" + std::to_string(dict.size())}.text(), piece);
  return {dict, Type::string_dict};
}

/// All but the nils, between spaces.
Value side_by_side(Values in, std::string (*dress)(std::string_view)) {
  auto strings = as_strings({in, Type::list});
  for (auto& item : strings.items()) item = dress(item.text());
  return joined(strings.items(), " ");
}

std::string bare(std::string_view text) {
  return std::string{text};
}

std::string in_double_quotes(std::string_view text) {
  return quote(text);
}

std::string in_single_quotes(std::string_view text) {
  return '\'' + bare(text) + '\'';
}

}  // namespace

Functions string_functions() {
  return {
      {"hello", "", [](Values) -> Value { return "Hello!"; }},
      {"toString", "a", [](Values in) { return as_string(in[0]); }},
      {"toStrings", "a", [](Values in) { return as_strings(in[0]).finish(Type::string_list); }},
      {"trim", "s", [](Values in) -> Value { return trimmed(in[0].text(), is_space); }},
      {"trimAll", "ss", trim_all, "trimall"},
      {"trimPrefix", "ss", trim_prefix},
      {"trimSuffix", "ss", trim_suffix},
      {"trunc", "is", truncate},
      {"substr", "iis", substring},
      {"contains", "ss",
       [](Values in) -> Value { return find_part(in[1].text(), in[0].text()) != std::string::npos; }},
      {"hasPrefix", "ss", [](Values in) -> Value { return in[1].text().starts_with(in[0].text()); }},
      {"hasSuffix", "ss", [](Values in) -> Value { return in[1].text().ends_with(in[0].text()); }},
      {"repeat", "is", [](Values in) -> Value { return repeated(in[1].text(), in[0].integer()); }},
      {"replace", "sss",
       [](Values in) -> Value { return replaced(in[2].text(), in[0].text(), in[1].text()); }},
      {"indent", "is", [](Values in) -> Value { return indented(in); }},
      {"nindent", "is", [](Values in) -> Value { return '\n' + indented(in); }},
      {"plural", "ssi", [](Values in) { return in[2].integer() == 1 ? in[0] : in[1]; }},
      {"cat", "a*", [](Values in) { return side_by_side(in, bare); }},
      {"quote", "a*", [](Values in) { return side_by_side(in, in_double_quotes); }},
      {"squote", "a*", [](Values in) { return side_by_side(in, in_single_quotes); }},
      {"join", "sa", [](Values in) -> Value { return joined(as_strings(in[1]).items(), in[0].text()); }},
      {"splitList", "ss",
       [](Values in) { return pieces_of(in[1].text(), in[0].text()).finish(Type::string_list); }},
      {"split", "ss", [](Values in) { return numbered(pieces_of(in[1].text(), in[0].text())); }},
      {"splitn", "sis",
       [](Values in) { return numbered(pieces_of(in[2].text(), in[0].text(), in[1].integer())); }},
  };
}

}  // namespace slipway::gotemplate
