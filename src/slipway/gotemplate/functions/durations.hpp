#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// Go's time.Duration: nanoseconds in 64 bits, every one of which counts.
namespace slipway::gotemplate {

constexpr std::int64_t microsecond = 1000;
constexpr std::int64_t millisecond = 1000 * microsecond;
constexpr std::int64_t second = 1000 * millisecond;
constexpr std::int64_t minute = 60 * second;
constexpr std::int64_t hour = 60 * minute;

/// As time.ParseDuration. Nothing for what is malformed, or does not fit.
std::optional<std::int64_t> read_nanoseconds(std::string_view text);

/// As its String method: "1h0m0s", "1.5ms".
std::string format_nanoseconds(std::int64_t count);

}  // namespace slipway::gotemplate
