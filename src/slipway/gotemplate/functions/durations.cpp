#include "slipway/gotemplate/functions/durations.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>

namespace slipway::gotemplate {
namespace {

/// The size of the most negative duration.
constexpr std::uint64_t largest_size = std::uint64_t{1} << 63;

using Unit = std::pair<std::string_view, std::uint64_t>;
constexpr std::array<Unit, 8> units{{{"ns", 1},
                                     {"us", microsecond},
                                     {"\u00b5s", microsecond},
                                     {"\u03bcs", microsecond},
                                     {"ms", millisecond},
                                     {"s", second},
                                     {"m", minute},
                                     {"h", hour}}};

std::string_view take(std::string_view& text, std::size_t count) {
  const auto taken = text.substr(0, count);
  text.remove_prefix(taken.size());
  return taken;
}

std::string_view take_digits(std::string_view& text) {
  return take(text, text.find_first_not_of("0123456789"));
}

std::uint64_t fraction_of(std::uint64_t unit, std::string_view digits) {
  std::uint64_t numerator = 0;
  double denominator = 1;
  for (const char digit : digits) {
    if (numerator > largest_size / 10 || numerator * 10 + (digit - '0') > largest_size) break;
    numerator = numerator * 10 + (digit - '0');
    denominator *= 10;
  }
  return static_cast<std::uint64_t>(static_cast<double>(numerator) *
                                    (static_cast<double>(unit) / denominator));
}

/// A number and its unit.
std::optional<std::uint64_t> take_term(std::string_view& text) {
  const auto whole = take_digits(text);
  if (text.starts_with('.')) text.remove_prefix(1);
  const auto fraction = take_digits(text);
  const auto* unit = std::ranges::find(units, take(text, text.find_first_of("0123456789.")), &Unit::first);
  if (unit == units.end() || (whole.empty() && fraction.empty())) return std::nullopt;
  std::uint64_t count = 0;
  const auto problem = std::from_chars(whole.begin(), whole.end(), count).ec;
  if (problem == std::errc::result_out_of_range || count > largest_size / unit->second) return std::nullopt;
  return count * unit->second + fraction_of(unit->second, fraction);
}

/// `unit` is a power of ten.
std::string in_units(std::uint64_t size, std::uint64_t unit) {
  auto fraction = std::to_string(unit + size % unit).replace(0, 1, ".");
  fraction.erase(fraction.find_last_not_of(".0") + 1);
  return std::to_string(size / unit) + fraction;
}

std::string format_size(std::uint64_t size) {
  if (size == 0) return "0s";
  if (size < microsecond) return fmt::format("{}ns", size);
  if (size < millisecond) return in_units(size, microsecond) + "\u00b5s";
  if (size < second) return in_units(size, millisecond) + "ms";
  std::string text = size < hour ? "" : fmt::format("{}h", size / hour);
  if (size >= minute) text += fmt::format("{}m", size % hour / minute);
  return text + in_units(size % minute, second) + "s";
}

}  // namespace

std::optional<std::int64_t> read_nanoseconds(std::string_view text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  if (text == "0") return 0;
  std::uint64_t size = 0;
  do {
    const auto term = take_term(text);
    if (!term || *term > largest_size - size) return std::nullopt;
    size += *term;
  } while (!text.empty());
  if (!negative && size == largest_size) return std::nullopt;
  return static_cast<std::int64_t>(negative ? 0 - size : size);
}

std::string format_nanoseconds(std::int64_t count) {
  const auto bits = static_cast<std::uint64_t>(count);
  return count < 0 ? "-" + format_size(0 - bits) : format_size(bits);
}

}  // namespace slipway::gotemplate
