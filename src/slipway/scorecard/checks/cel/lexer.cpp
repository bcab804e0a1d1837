#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cstdint>

#include "slipway/base/text/text.hpp"
#include "slipway/scorecard/checks/cel/syntax.hpp"

namespace slipway::scorecard::cel {
namespace {

constexpr std::string_view decimal_digits = "0123456789";
constexpr std::string_view hex_digits = "0123456789abcdefABCDEF";
constexpr std::string_view name_letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";

class Lexer {
 public:
  explicit Lexer(std::string_view rule) : rest_{rule} {}

  Token next() {
    while (skip_all(" \t\r\n\f") || rest_.starts_with("//")) {
      if (rest_.starts_with("//")) rest_.remove_prefix(std::min(rest_.find('\n'), rest_.size()));
    }
    start_ = rest_;
    if (rest_.empty()) return token(Token::Kind::end);
    if (has(decimal_digits) || (has(".") && has(decimal_digits, 1))) return number();

    const bool bytes = skip("bB");
    const bool raw = skip("rR");
    if (has("\"'")) return quoted(bytes, raw);
    rest_ = start_;
    return skip_all(name_letters) ? word() : symbol();
  }

 private:
  bool has(std::string_view letters, std::size_t ahead = 0) const {
    return ahead < rest_.size() && letters.find(rest_[ahead]) != std::string_view::npos;
  }

  bool skip(std::string_view letters) {
    const bool found = has(letters);
    if (found) rest_.remove_prefix(1);
    return found;
  }

  bool skip_all(std::string_view letters) {
    const auto count = std::min(rest_.find_first_not_of(letters), rest_.size());
    rest_.remove_prefix(count);
    return count > 0;
  }

  Token token(Token::Kind kind, std::string_view type = {}) const {
    return {kind, start_.substr(0, start_.size() - rest_.size()), type};
  }

  Token word() const {
    const auto name = token(Token::Kind::name);
    if (is_one_of(name.text, {"true", "false"})) return token(Token::Kind::literal, "bool");
    if (name.text == "null") return token(Token::Kind::literal, "null");
    return name.text == "in" ? token(Token::Kind::symbol) : name;
  }

  Token symbol() {
    if (is_one_of(rest_.substr(0, 2), {"==", "!=", "<=", ">=", "&&", "||"})) {
      rest_.remove_prefix(2);
    } else if (!skip("<>()[]{}.,?:!+-*/%")) {
      const auto stray = rest_.substr(0, rest_.find_first_of(" \t\r\n")).substr(0, 20);
      throw Fault{rest_, fmt::format("\"{}\" is no part of the language", stray)};
    }
    return token(Token::Kind::symbol);
  }

  Token number() {
    if (rest_.starts_with("0x") && has(hex_digits, 2)) {
      rest_.remove_prefix(2);
      skip_all(hex_digits);
    } else {
      skip_all(decimal_digits);
      const auto whole = rest_.size();
      if (has(decimal_digits, 1) && skip(".")) skip_all(decimal_digits);
      if (has(decimal_digits, has("+-", 1) ? 2 : 1) && skip("eE")) {
        skip("+-");
        skip_all(decimal_digits);
      }
      if (rest_.size() != whole) return token(Token::Kind::literal, "double");
    }
    return token(Token::Kind::literal, skip("uU") ? "uint" : "int");
  }

  Token quoted(bool bytes, bool raw) {
    const bool triple = is_one_of(rest_.substr(0, 3), {R"(""")", "'''"});
    const auto quote = rest_.substr(0, triple ? 3 : 1);
    for (rest_.remove_prefix(quote.size()); !rest_.starts_with(quote);) {
      if (rest_.empty() || (!triple && has("\r\n"))) throw Fault{start_, "this string is not closed"};
      rest_.remove_prefix(!raw && has("\\") ? escape_size(bytes) : 1);
    }
    rest_.remove_prefix(quote.size());
    return token(Token::Kind::literal, bytes ? "bytes" : "string");
  }

  std::size_t escape_size(bool bytes) const {
    if (has("abfnrtv\"'\\?`", 1)) return 2;
    if (has("0123", 1) && has("01234567", 2) && has("01234567", 3)) return 4;
    if (has("xX", 1) && has(hex_digits, 2) && has(hex_digits, 3)) return 4;
    if (!bytes && has("uU", 1)) {
      const std::size_t count = has("u", 1) ? 4 : 8;
      const auto hex = rest_.substr(2, count);
      std::uint32_t code = 0;
      std::from_chars(hex.data(), hex.data() + hex.size(), code, 16);
      const bool is_character = code < 0xD800 || (code > 0xDFFF && code <= 0x10FFFF);
      if (hex.size() == count && consists_of(hex, hex_digits) && is_character) return 2 + count;
    }
    throw Fault{rest_, "this is no valid escape"};
  }

  std::string_view rest_;
  std::string_view start_;
};

}  // namespace

std::vector<Token> read_tokens(std::string_view rule) {
  Lexer lexer{rule};
  std::vector<Token> tokens{lexer.next()};
  while (tokens.back().kind != Token::Kind::end) tokens.push_back(lexer.next());
  return tokens;
}

}  // namespace slipway::scorecard::cel
