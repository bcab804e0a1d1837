#include "slipway/base/text/unicode.hpp"

#include <fmt/core.h>
#include <iconv.h>

#include <algorithm>

#include "slipway/base/error.hpp"
#include "slipway/base/system_error.hpp"

namespace slipway {
namespace {

struct Converted {
  std::string bytes;
  /// False if it stopped at something invalid.
  bool is_whole = false;
};

/// `room` is the most that the result can take.
Converted convert(std::string input, const char* from_encoding, const char* to_encoding, std::size_t room,
                  std::string_view failure) {
  iconv_t converter = iconv_open(to_encoding, from_encoding);
  if (reinterpret_cast<std::intptr_t>(converter) == -1) throw_system_error(failure);
  std::string output(room, '\0');
  char* from = input.data();
  char* to = output.data();
  auto from_left = input.size();
  auto to_left = output.size();
  iconv(converter, &from, &from_left, &to, &to_left);
  iconv_close(converter);
  output.resize(output.size() - to_left);
  return {std::move(output), from_left == 0};
}

std::string from_utf16(std::string bytes) {
  const auto room = bytes.size() / 2 * 3;
  auto [text, is_whole] = convert(std::move(bytes), "UTF-16", "UTF-8", room, "cannot convert from UTF-16");
  if (!is_whole) {
    throw Error{fmt::format("line {} is not valid UTF-16", std::ranges::count(text, '\n') + 1),
                "save the file as UTF-8"};
  }
  return std::move(text);
}

/// The length of the UTF-8 sequence that `bytes` starts with, or 0 if it is not valid.
std::size_t sequence_length(std::string_view bytes) {
  const auto in_range = [&](std::size_t index, int low, int high) {
    if (index >= bytes.size()) return false;
    const int byte = static_cast<unsigned char>(bytes[index]);
    return byte >= low && byte <= high;
  };
  if (in_range(0, 0, 0x7F)) return 1;
  // The second byte's range rules out overlong forms, surrogates and values past U+10FFFF.
  int low = 0x80;
  int high = 0xBF;
  if (bytes[0] == '\xE0') low = 0xA0;
  if (bytes[0] == '\xF0') low = 0x90;
  if (bytes[0] == '\xED') high = 0x9F;
  if (bytes[0] == '\xF4') high = 0x8F;
  if (!in_range(1, low, high)) return 0;
  if (in_range(0, 0xC2, 0xDF)) return 2;
  if (!in_range(2, 0x80, 0xBF)) return 0;
  if (in_range(0, 0xE0, 0xEF)) return 3;
  return in_range(0, 0xF0, 0xF4) && in_range(3, 0x80, 0xBF) ? 4 : 0;
}

bool is_control(std::string_view sequence) {
  const auto last = static_cast<unsigned char>(sequence.back());
  if (sequence.size() == 1) return (last < 0x20 && last != '\n' && last != '\t') || last == 0x7F;
  return sequence[0] == '\xC2' && last < 0xA0;
}

}  // namespace

std::string decode_text(std::string bytes) {
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) return from_utf16(std::move(bytes));
  if (bytes.starts_with("\xEF\xBB\xBF")) bytes.erase(0, 3);
  return bytes;
}

std::string to_utf16(std::string text, const char* encoding) {
  const auto room = text.size() * 2;
  return convert(std::move(text), "UTF-8", encoding, room, "cannot convert to UTF-16").bytes;
}

std::size_t valid_utf8_prefix(std::string_view bytes) {
  std::size_t valid = 0;
  while (valid < bytes.size()) {
    const auto length = sequence_length(bytes.substr(valid));
    if (length == 0) break;
    valid += length;
  }
  return valid;
}

std::string with_valid_utf8(std::string_view bytes) {
  std::string text;
  while (true) {
    const auto valid = valid_utf8_prefix(bytes);
    text += bytes.substr(0, valid);
    if (valid == bytes.size()) return text;
    text += "\uFFFD";
    bytes.remove_prefix(valid + 1);
  }
}

std::string printable(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const auto length = sequence_length(text);
    const auto sequence = text.substr(0, std::max<std::size_t>(length, 1));
    if (length != 0 && !is_control(sequence)) {
      shown += sequence;
    } else {
      for (const char byte : sequence) shown += fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
    }
    text.remove_prefix(sequence.size());
  }
  return shown;
}

}  // namespace slipway
