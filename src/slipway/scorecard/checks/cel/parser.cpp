#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstdlib>

#include "slipway/base/text/text.hpp"
#include "slipway/scorecard/checks/cel/syntax.hpp"

namespace slipway::scorecard::cel {
namespace {

using Kind = Expression::Kind;

constexpr std::size_t deepest = 250;  // as in cel-go

void require_depth(std::size_t depth, const Token& token) {
  if (depth > deepest) throw Fault{token.text, fmt::format("this is nested more than {} deep", deepest)};
}

void add(Expression& parent, Expression operand) {
  parent.height = std::max(parent.height, operand.height + 1);
  require_depth(parent.height, parent.token);
  parent.operands.push_back(std::move(operand));
}

Expression around(Expression first, Kind kind, const Token& token) {
  Expression parent{kind, token};
  add(parent, std::move(first));
  return parent;
}

/// How tightly an operator holds its two operands. 0 for any other token.
int strength_of(const Token& token) {
  if (token.text == "||") return 1;
  if (token.text == "&&") return 2;
  if (is_one_of(token.text, {"<", "<=", ">", ">=", "==", "!=", "in"})) return 3;
  if (is_one_of(token.text, {"+", "-"})) return 4;
  return is_one_of(token.text, {"*", "/", "%"}) ? 5 : 0;
}

bool is_in_range(const Token& literal, bool negative) {
  if (literal.type == "double") return std::isfinite(std::strtod(std::string{literal.text}.c_str(), nullptr));
  if (literal.type != "int" && literal.type != "uint") return true;
  const bool hex = literal.text.starts_with("0x");
  const auto digits = literal.text.substr(hex ? 2 : 0);
  std::uint64_t value = 0;
  const auto read = std::from_chars(digits.data(), digits.data() + digits.size(), value, hex ? 16 : 10);
  const auto largest_int = std::uint64_t{INT64_MAX} + (negative ? 1 : 0);
  return read.ec == std::errc{} && (literal.type == "uint" || value <= largest_int);
}

bool is_reserved(std::string_view name) {
  return is_one_of(name, {"as", "break", "const", "continue", "else", "for", "function", "if", "import",
                          "let", "loop", "namespace", "package", "return", "var", "void", "while"});
}

class Parser {
 public:
  explicit Parser(std::string_view rule) : tokens_{read_tokens(rule)} {}

  Expression whole() {
    auto tree = expression();
    if (peek().kind != Token::Kind::end) fail("an operator");
    return tree;
  }

 private:
  const Token& peek(std::size_t ahead = 0) const {
    return tokens_[std::min(at_ + ahead, tokens_.size() - 1)];
  }
  const Token& take() { return tokens_[at_++]; }

  bool skip(std::string_view symbol) {
    const bool found = peek().text == symbol;
    if (found) ++at_;
    return found;
  }

  void expect(std::string_view symbol) {
    if (!skip(symbol)) fail(fmt::format("\"{}\"", symbol));
  }

  const Token& take_name(std::string_view expected) {
    if (peek().kind != Token::Kind::name) fail(expected);
    return take();
  }

  [[noreturn]] void fail(std::string_view expected) const {
    const auto text = peek().text;
    throw Fault{text, fmt::format("expected {}, not {}", expected,
                                  text.empty() ? "the end" : fmt::format("\"{}\"", text.substr(0, 20)))};
  }

  Expression expression() {
    require_depth(++depth_, peek());
    auto tree = operation(1);
    if (peek().text == "?") {
      tree = around(std::move(tree), Kind::call, take());
      add(tree, operation(1));
      expect(":");
      add(tree, expression());
    }
    --depth_;
    return tree;
  }

  Expression operation(int weakest) {
    auto tree = prefixed();
    while (strength_of(peek()) >= weakest) {
      const auto& symbol = take();
      tree = around(std::move(tree), Kind::call, symbol);
      add(tree, operation(strength_of(symbol) + 1));
      // A run of && or || may be of any length, so it must not add to the height.
      while (is_one_of(symbol.text, {"&&", "||"}) && skip(symbol.text)) {
        add(tree, operation(strength_of(symbol) + 1));
      }
    }
    return tree;
  }

  bool at_negative_number() const { return peek().text == "-" && is_one_of(peek(1).type, {"int", "double"}); }

  /// Two signs cancel out before any type is looked at.
  Expression prefixed() {
    const auto& sign = peek();
    bool applies = false;
    if (is_one_of(sign.text, {"!", "-"}) && !at_negative_number()) {
      while (skip(sign.text)) applies = !applies;
    }
    auto tree = with_suffixes(primary());
    if (applies) tree = around(std::move(tree), Kind::call, sign);
    return tree;
  }

  Expression with_suffixes(Expression tree) {
    while (is_one_of(peek().text, {".", "["})) {
      if (skip(".")) {
        tree = around(std::move(tree), Kind::field, take_name("a field's name"));
        if (skip("(")) add_arguments(tree, Kind::method);
      } else {
        tree = around(std::move(tree), Kind::call, take());
        add(tree, expression());
        expect("]");
      }
    }
    return tree;
  }

  void add_arguments(Expression& call, Kind kind) {
    call.kind = kind;
    if (skip(")")) return;
    add(call, expression());
    while (skip(",")) add(call, expression());
    expect(")");
  }

  Expression primary() {
    const bool negative = at_negative_number() && skip("-");
    if (peek().kind == Token::Kind::literal) {
      if (!is_in_range(peek(), negative)) throw Fault{peek().text, "this number is too large"};
      return {Kind::literal, take()};
    }
    if (peek().text == "[") return collection(Kind::list, "]");
    if (peek().text == "{") return collection(Kind::map, "}");
    if (skip("(")) {
      auto inner = expression();
      expect(")");
      return inner;
    }

    if (skip(".") && peek().text == "has" && peek(1).text == "(") fail("a function");
    Expression tree{Kind::name, take_name("a value")};
    if (const auto name = tree.token.text; is_reserved(name)) {
      throw Fault{name, fmt::format("\"{}\" is a reserved word", name)};
    }
    if (skip("(")) add_arguments(tree, Kind::call);
    return tree;
  }

  Expression collection(Kind kind, std::string_view closing) {
    Expression tree{kind, take()};
    for (bool more = !skip(","); more && peek().text != closing; more = skip(",")) {
      add(tree, expression());
      if (kind == Kind::list) continue;
      expect(":");
      add(tree, expression());
    }
    expect(closing);
    return tree;
  }

  std::vector<Token> tokens_;
  std::size_t at_ = 0;
  std::size_t depth_ = 0;
};

}  // namespace

Expression parse(std::string_view rule) {
  return Parser{rule}.whole();
}

}  // namespace slipway::scorecard::cel
