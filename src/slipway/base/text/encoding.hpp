#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace slipway {

std::string to_hex(std::string_view bytes);
std::string to_base64(std::string_view bytes);
/// The URL-safe alphabet, without padding.
std::string to_base64url(std::string_view bytes);
/// White space is ignored. Returns nothing if `text` is not padded base64.
std::optional<std::string> from_base64(std::string_view text);

/// `digits` random hexadecimal digits, from the kernel's generator.
std::string random_hex(std::size_t digits);
/// Of version 4.
std::string random_uuid();

}  // namespace slipway
