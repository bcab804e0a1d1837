#include "slipway/base/duration.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <ctime>

#include "slipway/base/error.hpp"

namespace slipway {
namespace {

struct Unit {
  std::string_view name;
  double nanoseconds;
};

constexpr std::array units{Unit{"ns", 1},  Unit{"us", 1e3}, Unit{"µs", 1e3},  Unit{"ms", 1e6},
                           Unit{"s", 1e9}, Unit{"m", 60e9}, Unit{"h", 3600e9}};
constexpr double longest_nanoseconds = 9e18;
constexpr std::string_view number_characters = "0123456789.";

}  // namespace

Duration parse_duration(std::string_view text) {
  const auto invalid = [text] {
    return Error{fmt::format("\"{}\" is not a duration", text),
                 "give a number and a unit, as in 30s or 1m30s"};
  };
  if (text == "0") return {};
  if (text.empty()) throw invalid();

  double total = 0;
  for (auto rest = text; !rest.empty();) {
    const auto digits = rest.substr(0, rest.find_first_not_of(number_characters));
    rest.remove_prefix(digits.size());
    const auto name = rest.substr(0, rest.find_first_of(number_characters));
    rest.remove_prefix(name.size());

    double count = 0;
    const auto [end, problem] = std::from_chars(digits.begin(), digits.end(), count);
    const auto* unit = std::ranges::find(units, name, &Unit::name);
    if (problem != std::errc{} || end != digits.end() || unit == units.end()) throw invalid();
    total += count * unit->nanoseconds;
  }
  if (total > longest_nanoseconds) throw invalid();
  return std::chrono::round<Duration>(std::chrono::duration<double, std::nano>{total});
}

std::string format_duration(Duration duration) {
  const auto milliseconds = std::chrono::round<std::chrono::milliseconds>(duration).count();
  if (milliseconds < 1000) return fmt::format("{}ms", milliseconds);
  if (milliseconds < 60'000) return fmt::format("{:.3g}s", static_cast<double>(milliseconds) / 1000);
  const auto seconds = std::chrono::round<std::chrono::seconds>(duration).count();
  if (seconds % 60 == 0) return fmt::format("{}m", seconds / 60);
  return fmt::format("{}m{}s", seconds / 60, seconds % 60);
}

std::chrono::system_clock::time_point parse_timestamp(std::string_view text) {
  std::string whole_seconds{text};
  if (const auto dot = whole_seconds.find('.'); dot != std::string::npos) {
    whole_seconds.erase(dot, whole_seconds.find_first_not_of(number_characters, dot) - dot);
  }
  std::tm fields{};
  const char* end = strptime(whole_seconds.c_str(), "%Y-%m-%dT%H:%M:%S%z", &fields);
  if (end != whole_seconds.c_str() + whole_seconds.size()) {
    throw Error{fmt::format("\"{}\" is not an RFC 3339 time", text)};
  }
  const auto offset = fields.tm_gmtoff;
  // The clock counts nanoseconds in 64 bits, and "never" is often written as the year 9999.
  constexpr std::time_t limit = 9'000'000'000;
  return std::chrono::system_clock::from_time_t(std::clamp(timegm(&fields) - offset, -limit, limit));
}

std::string format_timestamp(std::chrono::system_clock::time_point time) {
  const auto seconds = std::chrono::system_clock::to_time_t(time);
  std::tm fields{};
  std::array<char, 32> text{};
  return {text.data(), strftime(text.data(), text.size(), "%FT%TZ", gmtime_r(&seconds, &fields))};
}

}  // namespace slipway
