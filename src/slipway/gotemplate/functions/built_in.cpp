#include <fmt/core.h>

#include <algorithm>

#include "slipway/gotemplate/functions.hpp"
#include "slipway/gotemplate/runtime/printing.hpp"
#include "slipway/gotemplate/runtime/runes.hpp"
#include "slipway/gotemplate/runtime/strings.hpp"

namespace slipway::gotemplate {
namespace {

Error incomparable(const Value& left, const Value& right) {
  return Error{fmt::format("cannot compare {} with {}", type_name(left), type_name(right))};
}

bool equal(const Value& left, const Value& right) {
  if (left.is_nil() || right.is_nil()) {
    const auto is_nothing = [](const Value& value) {
      return value.is_nil() || (value.is_list() && value.items().data() == nullptr);
    };
    return is_nothing(left) && is_nothing(right);
  }
  if (left.is_integer() && right.is_integer()) return left.integer() == right.integer();
  if (left.type() != right.type() || left.is_list() || left.is_dict()) throw incomparable(left, right);
  return deep_equal(left, right);
}

bool less(const Value& left, const Value& right) {
  if (left.is_integer() && right.is_integer()) return left.integer() < right.integer();
  if (left.is(Type::float64) && right.is(Type::float64)) return left.real() < right.real();
  if (left.is(Type::string) && right.is(Type::string)) return left.text() < right.text();
  throw incomparable(left, right);
}

bool at_most(const Value& left, const Value& right) {
  return less(left, right) || equal(left, right);
}

Value equals_any(Values in) {
  return std::any_of(in.begin() + 1, in.end(), [&](const Value& other) { return equal(in[0], other); });
}

std::int64_t length_of(const Value& value) {
  if (value.is(Type::string)) return std::ssize(value.text());
  if (value.is_list()) return std::ssize(value.items());
  if (value.is_dict()) return static_cast<std::int64_t>(value.dict().size());
  throw wrong_type("a string, a list or a map", value);
}

Value item_of(const Value& whole, const Value& key) {
  if (whole.is_dict()) {
    if (!key.is(Type::string)) throw wrong_type("string", key);
    if (const auto* found = whole.dict().find(key.text())) return *found;
    return whole.is(Type::string_dict) ? "" : Value::nil();
  }
  const auto length = length_of(whole);
  if (!key.is_integer()) throw wrong_type("int", key);
  const auto at = key.integer();
  if (at < 0 || at >= length) throw Error{fmt::format("{} is out of range for a length of {}", at, length)};
  if (whole.is_list()) return whole.items()[at];
  return {std::int64_t{static_cast<unsigned char>(whole.text()[at])}, Type::uint8};
}

Value index(Values in) {
  auto value = in[0];
  if (value.is_nil()) throw wrong_type("a string, a list or a map", value);
  for (const auto& key : in.subspan(1)) value = item_of(value, key);
  return value;
}

Value print_line(Values in) {
  List strings;
  for (const auto& value : in) strings.add(as_string(value));
  return joined(strings.items(), " ") + '\n';
}

std::string text_to_escape(Values in) {
  List shown;
  for (const auto& value : in) shown.add(value.is_nil() ? "<no value>" : value);
  return print(shown.items());
}

Value escape_html(Values in) {
  Text out;
  for (const char letter : text_to_escape(in)) {
    switch (letter) {
      case '"': out += "&#34;"; break;
      case '\'': out += "&#39;"; break;
      case '&': out += "&amp;"; break;
      case '<': out += "&lt;"; break;
      case '>': out += "&gt;"; break;
      case '\0': out += to_utf8(replacement_rune); break;
      default: out += letter;
    }
  }
  return out.take();
}

Value escape_javascript(Values in) {
  const auto text = text_to_escape(in);
  Text out;
  for (std::string_view rest = text; !rest.empty();) {
    const auto [code, bytes] = take_rune(rest);
    if (code == '\\' || code == '\'' || code == '"') out += '\\';
    const bool is_markup = code == '<' || code == '>' || code == '&' || code == '=';
    if (is_markup || (code != 0x7F && !is_printable(code))) {
      out += fmt::format("\\u{:04X}", std::uint32_t{code});
    } else {
      out += bytes;
    }
  }
  return out.take();
}

Value escape_query(Values in) {
  auto text = percent_escaped(text_to_escape(in), " ");
  std::replace(text.begin(), text.end(), ' ', '+');
  return text;
}

}  // namespace

// Go's own `slice` is not among them, since sprig's hides it.
Functions built_in_functions() {
  return {
      {"and", "aa*", nullptr, "or"},  // the evaluator runs these, since they skip arguments
      {"not", "a", [](Values in) -> Value { return !is_true(in[0]); }},
      {"eq", "aaa*", equals_any},
      {"ne", "aa", [](Values in) -> Value { return !equal(in[0], in[1]); }},
      {"lt", "aa", [](Values in) -> Value { return less(in[0], in[1]); }},
      {"le", "aa", [](Values in) -> Value { return at_most(in[0], in[1]); }},
      {"gt", "aa", [](Values in) -> Value { return !at_most(in[0], in[1]); }},
      {"ge", "aa", [](Values in) -> Value { return !less(in[0], in[1]); }},
      {"len", "a", [](Values in) -> Value { return length_of(in[0]); }},
      {"index", "aa*", index},
      {"call", "aa*", [](Values in) -> Value { throw wrong_type("a function", in[0]); }},
      {"print", "a*", [](Values in) -> Value { return print(in); }},
      {"printf", "sa*", [](Values in) -> Value { return print_formatted(in[0].text(), in.subspan(1)); }},
      {"println", "a*", print_line},
      {"html", "a*", escape_html},
      {"js", "a*", escape_javascript},
      {"urlquery", "a*", escape_query},
  };
}

}  // namespace slipway::gotemplate
