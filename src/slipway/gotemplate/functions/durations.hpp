#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// Go's time.Duration: nanoseconds in 64 bits, every one of which counts.
namespace slipway::gotemplate {

/// As time.ParseDuration. Nothing for what is malformed, or does not fit.
std::optional<std::int64_t> read_nanoseconds(std::string_view text);

/// As its String method: "1h0m0s", "1.5ms".
std::string format_nanoseconds(std::int64_t count);

}  // namespace slipway::gotemplate
