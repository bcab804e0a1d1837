#pragma once

#include <map>
#include <string_view>
#include <vector>

#include "slipway/base/error.hpp"
#include "slipway/gotemplate/parse/lexer.hpp"

namespace slipway::gotemplate {

/// The parser's place in a template: the next token, and the variables that are in scope there.
class TokenStream {
 public:
  /// Keeps `line` at what is being read, for errors.
  TokenStream(std::string_view text, std::size_t& line) : lexer_{text, line}, line_{line} { take(); }

  const Token& peek() const { return next_; }
  Token peek_second() const { return Lexer{lexer_}.next(); }
  Token take();
  /// Takes this word or sign if it comes next.
  bool accept(std::string_view spelling);
  Token expect(Token::Kind kind, std::string_view description);
  Error unexpected(std::string_view expected);
  void blame(std::size_t line) { line_ = line; }

  std::size_t depth = 0;

 private:
  Lexer lexer_;
  Token next_;
  std::size_t& line_;
};

/// The variables that may be named at some point of a template.
class Scope {
 public:
  void declare(std::string_view name);
  bool has(std::string_view name) const { return name == "$" || first_places_.contains(name); }

  std::size_t size() const { return names_.size(); }
  /// Forgets those declared since `size()` gave this.
  void shrink_to(std::size_t size);

 private:
  std::vector<std::string_view> names_;
  std::map<std::string_view, std::size_t> first_places_;
};

}  // namespace slipway::gotemplate
