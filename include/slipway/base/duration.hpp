#pragma once

#include <chrono>
#include <string>
#include <string_view>

namespace slipway {

using Clock = std::chrono::steady_clock;
using Duration = Clock::duration;

/// Reads a duration as Go writes it: "300ms", "1m30s", "1.5h", "0". Throws `Error`, also for a negative one.
Duration parse_duration(std::string_view text);

/// Rounds for people: "12ms", "1.25s", "2m30s". `parse_duration` reads the result.
std::string format_duration(Duration duration);

/// Reads an RFC 3339 time such as "2026-01-02T15:04:05Z". Throws `Error`.
std::chrono::system_clock::time_point parse_timestamp(std::string_view text);
/// In UTC and whole seconds.
std::string format_timestamp(std::chrono::system_clock::time_point time);

}  // namespace slipway
