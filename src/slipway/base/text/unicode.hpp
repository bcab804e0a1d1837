#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace slipway {

/// Turns a file's bytes into UTF-8 without a byte order mark. UTF-16 is known by its mark. Throws `Error`.
std::string decode_text(std::string bytes);

/// `text` is valid UTF-8, and `encoding` is "UTF-16LE" or "UTF-16BE". No mark is added. Throws `Error`.
std::string to_utf16(std::string text, const char* encoding);

/// The length of the longest prefix of `bytes` that is valid UTF-8.
std::size_t valid_utf8_prefix(std::string_view bytes);

/// Puts U+FFFD in place of each byte that is not UTF-8.
std::string with_valid_utf8(std::string_view bytes);

/// Escapes what a terminal would act on, and bytes that are not UTF-8. Newlines and tabs stay.
std::string printable(std::string_view text);

}  // namespace slipway
