#pragma once

#include <string>
#include <string_view>

namespace slipway::gotemplate {

// A rune is Go's word for a code point.

constexpr char32_t replacement_rune = 0xFFFD;
constexpr char32_t last_rune = 0x10FFFF;

struct Rune {
  char32_t code;
  std::string_view bytes;

  /// A byte that is not UTF-8 reads as U+FFFD.
  bool is_broken() const { return code == replacement_rune && bytes.size() == 1; }
};

/// Removes the first rune from `text`, which must not be empty.
Rune take_rune(std::string_view& text);
std::size_t count_runes(std::string_view text);
std::string_view first_runes(std::string_view text, std::size_t count);

bool is_valid_rune(char32_t code);
/// U+FFFD for one that is not valid.
std::string to_utf8(char32_t code);

bool is_digit(char32_t code);
bool is_letter(char32_t code);
/// A letter, a digit or an underscore.
bool is_word_rune(char32_t code);
bool is_space(char32_t code);
/// Needs an `Arena`.
bool is_printable(char32_t code);
char32_t upper_case(char32_t code);
char32_t lower_case(char32_t code);

}  // namespace slipway::gotemplate
