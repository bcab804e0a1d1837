#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "slipway/base/error.hpp"

// Tokens and trees refer to the rule's text, and must not outlive it. Calls throw `Fault`.
namespace slipway::scorecard::cel {

struct Fault : Error {
  Fault(std::string_view where, std::string message) : Error{std::move(message)}, place{where} {}

  /// A piece of the rule's text.
  std::string_view place;
};

struct Token {
  enum class Kind { name, literal, symbol, end };

  Kind kind = Kind::end;
  std::string_view text;
  /// The name of a literal's type.
  std::string_view type;
};

/// The last is of the kind `end`.
std::vector<Token> read_tokens(std::string_view rule);

struct Expression {
  /// An operator is a `call`. The first operand of a `field` or a `method` is what stands before the dot, and
  /// those of a `map` are keys and values in turn.
  enum class Kind { literal, name, field, call, method, list, map };

  Kind kind = Kind::literal;
  Token token;
  std::vector<Expression> operands;
  std::size_t height = 0;
};

/// The tree's height is bounded, so it can be walked by recursion.
Expression parse(std::string_view rule);

}  // namespace slipway::scorecard::cel
