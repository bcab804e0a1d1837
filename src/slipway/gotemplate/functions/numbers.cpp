#include "slipway/gotemplate/runtime/numbers.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "slipway/gotemplate/functions.hpp"
#include "slipway/gotemplate/runtime/strings.hpp"

namespace slipway::gotemplate {
namespace {

using enum Operation;

template <Operation operation>
Value with_integers(Values in) {
  auto result = in.empty() ? 0 : to_integer(in[0]);
  for (std::size_t at = 1; at < in.size(); ++at) {
    result = integer_result(result, operation, to_integer(in[at]));
  }
  return {result, Type::int64};
}

template <Operation operation>
Value with_decimals(Values in) {
  return in.empty() ? 0.0 : decimal_result(to_float(in[0]), operation, in.subspan(1));
}

Value modulo(Values in) {
  const auto whole_part = integer_result(with_integers<divide>(in).integer(), multiply, to_integer(in[1]));
  return {integer_result(to_integer(in[0]), subtract, whole_part), Type::int64};
}

template <typename Better>
Value best_integer(Values in) {
  auto best = to_integer(in[0]);
  for (const auto& value : in) best = std::min(best, to_integer(value), Better{});
  return {best, Type::int64};
}

template <typename Better>
Value best_float(Values in) {
  auto best = to_float(in[0]);
  for (const auto& value : in) best = std::min(best, to_float(value), Better{});
  return best;
}

Value rounded(Values in) {
  const auto scale = std::pow(10, static_cast<double>(in[1].integer()));
  const auto scaled = to_float(in[0]) * scale;
  const auto threshold = in.size() > 2 ? in[2].real() : 0.5;
  return (scaled - std::trunc(scaled) >= threshold ? std::ceil(scaled) : std::floor(scaled)) / scale;
}

/// What is not all digits gives 0.
std::int64_t read_octal(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  std::int64_t number = 0;
  return std::from_chars(text.begin(), text.end(), number, 8).ptr == text.end() ? number : 0;
}

Value counted(std::int64_t start, std::int64_t stop, std::int64_t step) {
  List numbers;
  if (step != 0 && start != stop && (start < stop) == (step > 0)) {
    const auto distance = static_cast<std::uint64_t>(std::max(start, stop)) - std::min(start, stop);
    const auto count = (distance - 1) / (step > 0 ? step : 0 - static_cast<std::uint64_t>(step)) + 1;
    numbers.expect(count);
    spend(count);
    for (std::uint64_t turn = 0; turn < count; ++turn) {
      numbers.add(static_cast<std::int64_t>(start + turn * step));
    }
  }
  return numbers.finish(Type::integer_list);
}

/// Takes LAST, or FIRST LAST, or FIRST STEP LAST.
Value sequence(Values in) {
  if (in.empty() || in.size() > 3) return "";
  const auto first = in.size() > 1 ? in[0].integer() : 1;
  const auto last = in.back().integer();
  const std::int64_t direction = last < first ? -1 : 1;
  const auto numbers =
      counted(first, integer_result(last, add, direction), in.size() == 3 ? in[1].integer() : direction);
  return joined(as_strings(numbers).items(), " ");
}

}  // namespace

Functions number_functions() {
  return {
      {"int", "a", [](Values in) -> Value { return to_integer(in[0]); }},
      {"int64", "a", [](Values in) { return Value{to_integer(in[0]), Type::int64}; }},
      {"float64", "a", [](Values in) -> Value { return to_float(in[0]); }},
      {"atoi", "s", [](Values in) -> Value { return nearest_integer(in[0].text()); }},
      {"toDecimal", "a", [](Values in) { return Value{read_octal(as_string(in[0]).text()), Type::int64}; }},
      {"add", "a*", with_integers<add>},
      {"add1", "a", [](Values in) { return Value{integer_result(to_integer(in[0]), add, 1), Type::int64}; }},
      {"sub", "aa", with_integers<subtract>},
      {"mul", "aa*", with_integers<multiply>},
      {"div", "aa", with_integers<divide>},
      {"mod", "aa", modulo},
      {"max", "aa*", best_integer<std::greater<>>, "biggest"},
      {"min", "aa*", best_integer<std::less<>>},
      {"addf", "a*", with_decimals<add>},
      {"add1f", "a", [](Values in) -> Value { return decimal_result(1, add, in); }},
      {"subf", "aa*", with_decimals<subtract>},
      {"mulf", "aa*", with_decimals<multiply>},
      {"divf", "aa*", with_decimals<divide>},
      {"maxf", "aa*", best_float<std::greater<>>},
      {"minf", "aa*", best_float<std::less<>>},
      {"ceil", "a", [](Values in) -> Value { return std::ceil(to_float(in[0])); }},
      {"floor", "a", [](Values in) -> Value { return std::floor(to_float(in[0])); }},
      {"round", "aif*", rounded},
      {"until", "i", [](Values in) { return counted(0, in[0].integer(), in[0].integer() < 0 ? -1 : 1); }},
      {"untilStep", "iii",
       [](Values in) { return counted(in[0].integer(), in[1].integer(), in[2].integer()); }},
      {"seq", "i*", sequence},
  };
}

}  // namespace slipway::gotemplate
