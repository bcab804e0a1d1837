#include <algorithm>

#include "slipway/base/text/unicode.hpp"
#include "slipway/gotemplate/functions.hpp"

namespace slipway::gotemplate {
namespace {

std::string_view kind_of(const Value& value) {
  if (value.is_nil()) return "invalid";
  if (value.is_list()) return "slice";
  if (value.is_dict()) return "map";
  if (value.is(Type::object)) return type_name(value).starts_with('*') ? "ptr" : "struct";
  return type_name(value);
}

Value type_is_like(Values in) {
  const auto type = type_name(in[1]);
  return type == in[0].text() || (type.starts_with('*') && type.substr(1) == in[0].text());
}

Value coalesce(Values in) {
  const auto found = std::find_if(in.begin(), in.end(), is_true);
  return found == in.end() ? Value{} : *found;
}

Value fail(Values in) {
  constexpr std::size_t longest_message = 4096;
  throw Error{printable(in[0].text().substr(0, longest_message))};
}

}  // namespace

Functions logic_functions() {
  return {
      {"default", "aa*", [](Values in) { return in.size() > 1 && is_true(in[1]) ? in[1] : in[0]; }},
      {"empty", "a", [](Values in) -> Value { return !is_true(in[0]); }},
      {"coalesce", "a*", coalesce},
      {"all", "a*", [](Values in) -> Value { return std::all_of(in.begin(), in.end(), is_true); }},
      {"any", "a*", [](Values in) -> Value { return std::any_of(in.begin(), in.end(), is_true); }},
      {"ternary", "aab", [](Values in) { return in[2].flag() ? in[0] : in[1]; }},
      {"fail", "s", fail},
      {"deepEqual", "aa", [](Values in) -> Value { return deep_equal(in[0], in[1]); }},
      {"typeOf", "a", [](Values in) -> Value { return type_name(in[0]); }},
      {"typeIs", "sa", [](Values in) -> Value { return in[0].text() == type_name(in[1]); }},
      {"typeIsLike", "sa", type_is_like},
      {"kindOf", "a", [](Values in) -> Value { return kind_of(in[0]); }},
      {"kindIs", "sa", [](Values in) -> Value { return in[0].text() == kind_of(in[1]); }},
  };
}

}  // namespace slipway::gotemplate
