#pragma once

#include <cstddef>
#include <string_view>

namespace slipway::gotemplate {

struct Token {
  enum class Kind { end_of_input, text, open, close, word, field, variable, dot, number, string, sign };

  Kind kind = Kind::end_of_input;
  std::string_view text;
  std::size_t line = 0;
  bool after_space = false;

  /// Whether it is this word or sign.
  bool is(std::string_view spelling) const {
    return (kind == Kind::word || kind == Kind::sign) && text == spelling;
  }
};

/// Cuts a template into tokens, dropping comments and the space that trim marks ask for. Cheap to copy, which
/// is how to look ahead.
class Lexer {
 public:
  Lexer(std::string_view text, std::size_t first_line) : rest_{text}, line_{first_line} {}

  /// Throws `Error`.
  Token next();
  std::size_t line() const { return line_; }

 private:
  Token next_outside();
  Token next_inside();
  Token take(Token::Kind kind, std::size_t length);
  std::string_view skip(std::size_t length);
  bool skip_space();
  bool skip_close();
  void skip_comment();
  std::size_t name_length(std::size_t from) const;
  std::size_t number_length() const;
  std::size_t quoted_length() const;

  std::string_view rest_;
  std::size_t line_;
  bool inside_ = false;
};

}  // namespace slipway::gotemplate
