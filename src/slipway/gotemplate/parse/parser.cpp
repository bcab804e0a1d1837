#include "slipway/gotemplate/parse/parser.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "slipway/base/text/text.hpp"
#include "slipway/gotemplate/parse/token_stream.hpp"
#include "slipway/gotemplate/runtime/literals.hpp"

namespace slipway::gotemplate {
namespace {

using Kind = Token::Kind;

bool is_blank(const Block& block) {
  return std::all_of(block.begin(), block.end(), [](const Node& node) {
    return node.kind == Node::Kind::text && trim(node.text).empty();
  });
}

bool is_literal(const Operand& operand) {
  using enum Operand::Kind;
  return operand.fields.empty() &&
         (operand.kind == constant || operand.kind == string || operand.kind == dot);
}

class Parser {
 public:
  Parser(std::string_view text, bool allow_environment, Program& program, std::size_t& line)
      : tokens_{text, line}, allow_environment_{allow_environment}, program_{program} {}

  void read_program() {
    auto body = read_block();
    if (tokens_.peek().kind != Kind::end_of_input) {
      throw Error{fmt::format("this {} belongs to no if, with or range", tokens_.take().text)};
    }
    define(program_.name, std::move(body));
  }

 private:
  /// Reads up to the end of the input, or to the word `else` or `end`.
  Block read_block() {
    const Nested nested{tokens_.depth};
    Block block;
    while (tokens_.peek().kind != Kind::end_of_input) {
      const auto token = tokens_.take();
      if (token.kind == Kind::text) {
        block.push_back({.line = token.line, .text = std::string{token.text}});
      } else if (tokens_.peek().is("else") || tokens_.peek().is("end")) {
        break;
      } else if (tokens_.depth == 1 && tokens_.accept("define")) {
        const auto name = read_name();
        close();
        read_definition(name, "define", token.line);
      } else {
        read_action(block.emplace_back(Node{.line = token.line}));
      }
    }
    return block;
  }

  void read_action(Node& node) {
    const auto word = tokens_.peek().kind == Kind::word ? tokens_.peek().text : "";
    if (is_one_of(word, {"if", "with", "range"})) return read_control(node, tokens_.take().text);

    if (is_one_of(word, {"break", "continue"})) {
      tokens_.take();
      if (loops_ == 0) throw Error{fmt::format("{} is outside any range", word)};
      node.kind = word == "break" ? Node::Kind::break_loop : Node::Kind::continue_loop;
    } else if (is_one_of(word, {"template", "block"})) {
      tokens_.take();
      node.kind = Node::Kind::call;
      node.text = read_name();
      if (word == "block" || tokens_.peek().kind != Kind::close) node.pipeline = read_pipeline();
    } else {
      node.kind = Node::Kind::action;
      node.pipeline = read_pipeline();
    }
    close();
    if (word == "block") read_definition(node.text, word, node.line);
  }

  void read_control(Node& node, std::string_view word) {
    const bool loops = word == "range";
    node.kind = loops ? Node::Kind::range : word == "if" ? Node::Kind::condition : Node::Kind::with;
    const auto outer = scope_.size();
    bool has_else = false;
    do {
      auto& branch = node.branches.emplace_back(Branch{read_pipeline(loops ? 2 : 1)});
      close();
      loops_ += loops ? 1 : 0;
      branch.body = read_block();
      loops_ -= loops ? 1 : 0;
      has_else = tokens_.accept("else");
    } while (has_else && !loops && tokens_.accept(word));

    if (has_else) {
      close();
      node.otherwise = read_block();
    }
    read_end(word, node.line);
    scope_.shrink_to(outer);
  }

  void read_definition(const std::string& name, std::string_view word, std::size_t line) {
    auto outer_scope = std::exchange(scope_, {});
    const auto outer_loops = std::exchange(loops_, 0);
    auto body = read_block();
    read_end(word, line);
    scope_ = std::move(outer_scope);
    loops_ = outer_loops;
    tokens_.blame(line);
    define(name, std::move(body));
  }

  /// A blank definition gives way to any other.
  void define(const std::string& name, Block body) {
    auto& known = program_.templates[name];
    if (is_blank(known)) {
      known = std::move(body);
    } else if (!is_blank(body)) {
      throw Error{fmt::format("the template \"{}\" is defined twice", name)};
    }
  }

  void read_end(std::string_view word, std::size_t line) {
    if (tokens_.peek().kind == Kind::end_of_input) {
      tokens_.blame(line);
      throw Error{fmt::format("this {} has no end", word)};
    }
    if (!tokens_.accept("end")) throw tokens_.unexpected("end");
    close();
  }

  void close() { tokens_.expect(Kind::close, "}}"); }
  std::string read_name() { return unquote(tokens_.expect(Kind::string, "a name in quotes").text); }

  Pipeline read_pipeline(std::size_t most_variables = 1) {
    Pipeline pipeline;
    read_variables(pipeline, most_variables);
    do {
      auto& command = pipeline.commands.emplace_back(read_command());
      if (pipeline.commands.size() > 1 && is_literal(command[0])) throw Error{"only a function can follow |"};
    } while (tokens_.accept("|") && !at_pipeline_end());
    return pipeline;
  }

  void read_variables(Pipeline& pipeline, std::size_t most) {
    if (tokens_.peek().kind != Kind::variable) return;
    if (const auto sign = tokens_.peek_second(); !sign.is(":=") && !sign.is("=") && !sign.is(",")) return;
    do {
      const auto name = tokens_.expect(Kind::variable, "a variable").text;
      pipeline.variables.emplace_back(name);
      scope_.declare(name);
    } while (pipeline.variables.size() < most && tokens_.accept(","));
    pipeline.assigns = tokens_.accept("=");
    if (!pipeline.assigns && !tokens_.accept(":=")) throw tokens_.unexpected(":= or =");
  }

  bool at_pipeline_end() const { return tokens_.peek().kind == Kind::close || tokens_.peek().is(")"); }

  Command read_command() {
    Command command;
    while (true) {
      read_operand(command.emplace_back());
      if (at_pipeline_end() || tokens_.peek().is("|")) return command;
      if (!tokens_.peek().after_space) throw tokens_.unexpected("a space");
    }
  }

  void read_operand(Operand& operand) {
    operand.line = tokens_.peek().line;
    if (tokens_.peek().kind == Kind::field) {
      operand.fields.emplace_back(tokens_.take().text.substr(1));
    } else if (tokens_.accept("(")) {
      const Nested nested{tokens_.depth};
      operand.kind = Operand::Kind::pipeline;
      operand.pipeline = read_pipeline();
      if (!tokens_.accept(")")) throw tokens_.unexpected(")");
    } else {
      read_term(operand);
      if (is_literal(operand)) return;
    }
    while (tokens_.peek().kind == Kind::field && !tokens_.peek().after_space) {
      operand.fields.emplace_back(tokens_.take().text.substr(1));
    }
  }

  void read_term(Operand& operand) {
    if (tokens_.peek().kind == Kind::close || tokens_.peek().kind == Kind::sign) {
      throw tokens_.unexpected("a value");
    }
    const auto token = tokens_.take();
    if (token.kind == Kind::dot) return;

    operand.kind = Operand::Kind::constant;
    if (token.kind == Kind::number) {
      operand.constant = read_number(token.text);
    } else if (token.is("true") || token.is("false") || token.is("nil")) {
      operand.constant = token.is("nil") ? Value::nil() : Value{token.is("true")};
    } else if (token.kind == Kind::string) {
      operand.kind = Operand::Kind::string;
      operand.text = unquote(token.text);
    } else if (token.kind == Kind::variable) {
      if (!scope_.has(token.text)) throw Error{fmt::format("the variable {} is not defined", token.text)};
      operand.kind = Operand::Kind::variable;
      operand.text = token.text;
    } else {
      operand.kind = Operand::Kind::function;
      operand.function = &find_function(token.text, allow_environment_);
      if (!operand.function->is_repeatable()) program_.is_repeatable = false;
    }
  }

  TokenStream tokens_;
  bool allow_environment_;
  Program& program_;
  Scope scope_;
  int loops_ = 0;
};

}  // namespace

void parse(std::string_view text, bool allow_environment, Program& program, std::size_t& line) {
  Parser{text, allow_environment, program, line}.read_program();
}

}  // namespace slipway::gotemplate
