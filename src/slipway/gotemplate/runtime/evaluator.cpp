#include "slipway/gotemplate/runtime/evaluator.hpp"

#include <fmt/core.h>

#include <utility>

#include "slipway/gotemplate/runtime/printing.hpp"

namespace slipway::gotemplate {
namespace {

enum class Flow { onward, break_loop, continue_loop };

struct Variable {
  std::string_view name;
  Value value;
};

/// What a command hands to its first operand: the other operands, and the value from before the `|`.
struct Inputs {
  std::span<const Operand> operands;
  std::optional<Value> piped;

  std::size_t size() const { return operands.size() + (piped ? 1 : 0); }
};

Value field_of(const Value& owner, std::string_view name, Values arguments) {
  spend();
  if (owner.is(Type::missing)) return {};
  if (owner.is(Type::object)) return owner.object().member(name, arguments);
  if (!owner.is_dict()) throw no_such_field(name, type_name(owner));
  if (!arguments.empty()) throw Error{fmt::format("{} is a key, and takes no arguments", name)};
  const auto* found = owner.dict().find(name);
  return found != nullptr ? *found : Value{};
}

class Evaluator {
 public:
  Evaluator(const Program& program, std::size_t& line) : program_{program}, line_{line} {}

  void run_template(const std::string& name, const Value& dot) {
    spend_on(name);
    const auto found = program_.templates.find(name);
    if (found == program_.templates.end()) {
      throw Error{fmt::format("the template \"{}\" is not defined", name)};
    }
    auto callers = std::exchange(variables_, {{"$", dot}});
    run(found->second, dot);
    variables_ = std::move(callers);
  }

  std::string take_output() { return output_.take(); }

 private:
  Flow run(const Block& block, const Value& dot) {
    const Nested nested;
    const auto outer = variables_.size();
    auto flow = Flow::onward;
    for (const auto& node : block) {
      flow = run(node, dot);
      if (flow != Flow::onward) break;
    }
    variables_.resize(outer);
    return flow;
  }

  Flow run(const Node& node, const Value& dot) {
    line_ = node.line;
    spend();
    switch (node.kind) {
      case Node::Kind::text: output_ += node.text; break;
      case Node::Kind::action: run_action(node.pipeline, dot); break;
      case Node::Kind::call: run_template(node.text, value_of(node.pipeline, dot)); break;
      case Node::Kind::break_loop: return Flow::break_loop;
      case Node::Kind::continue_loop: return Flow::continue_loop;
      default: {
        const auto outer = variables_.size();
        const auto flow = node.kind == Node::Kind::range ? run_range(node, dot) : run_choice(node, dot);
        variables_.resize(outer);
        return flow;
      }
    }
    return Flow::onward;
  }

  void run_action(const Pipeline& pipeline, const Value& dot) {
    const auto value = value_of(pipeline, dot);
    if (pipeline.variables.empty()) output_ += value.is_nil() ? "<no value>" : to_text(value);
  }

  Flow run_choice(const Node& node, const Value& dot) {
    for (const auto& branch : node.branches) {
      const auto value = value_of(branch.pipeline, dot);
      if (is_true(value)) return run(branch.body, node.kind == Node::Kind::with ? value : dot);
    }
    return run(node.otherwise, dot);
  }

  Flow run_range(const Node& node, const Value& dot) {
    const auto& loop = node.branches[0];
    const auto whole = value_of(loop.pipeline, dot);
    std::int64_t turns = 0;
    if (whole.is_list()) {
      for (const auto& item : whole.items()) {
        if (!run_turn(loop, turns++, item)) break;
      }
    } else if (whole.is_dict()) {
      claim(whole.dict().size(), sizeof(Variable));  // the copy lives while the body runs
      for (const auto& [key, item] : whole.dict().entries()) {
        ++turns;
        if (!run_turn(loop, key, item)) break;
      }
    } else if (whole.is_integer()) {
      if (loop.pipeline.variables.size() > 1) throw Error{"a range over an integer sets only one variable"};
      while (turns < whole.integer()) {
        if (!run_turn(loop, {}, {turns++, whole.type()})) break;
      }
    } else if (!whole.is_nil()) {
      throw wrong_type("a list, a map or an integer to range over", whole);
    }
    if (turns > 0) return Flow::onward;
    // In Go, a break in the else part ends this range and not the one around it.
    return run(node.otherwise, dot) == Flow::continue_loop ? Flow::continue_loop : Flow::onward;
  }

  /// Returns whether to go on.
  bool run_turn(const Branch& loop, const Value& key, const Value& item) {
    spend();
    const auto& names = loop.pipeline.variables;
    if (names.size() == 2) variable(names.front()) = key;
    if (!names.empty()) variable(names.back()) = item;
    return run(loop.body, item) != Flow::break_loop;
  }

  Value& variable(std::string_view name) {
    for (auto at = variables_.size(); at-- > 0;) {
      if (at % 16 == 15) spend();
      spend_on(name);
      if (variables_[at].name == name) return variables_[at].value;
    }
    throw Error{fmt::format("the variable {} is not defined", name)};
  }

  Value value_of(const Pipeline& pipeline, const Value& dot) {
    std::optional<Value> piped;
    for (const auto& command : pipeline.commands) {
      if (command[0].constant.is(Type::nil)) throw Error{"nil is not a command"};
      piped = value_of(command[0], dot, {std::span{command}.subspan(1), piped});
      if (piped->is_nil()) piped = Value{};
    }
    const auto value = piped.value_or(Value{});
    for (const auto& name : pipeline.variables) {
      if (pipeline.assigns) {
        variable(name) = value;
      } else {
        variables_.push_back({name, value});
      }
    }
    return value;
  }

  Value value_of(const Operand& operand, const Value& dot, const Inputs& inputs = {}) {
    line_ = operand.line;
    spend();
    if (operand.fields.empty()) return head_of(operand, dot, inputs);

    auto value = head_of(operand, dot, {});
    for (std::size_t at = 0; at + 1 < operand.fields.size(); ++at) {
      value = field_of(value, operand.fields[at], {});
    }
    return field_of(value, operand.fields.back(), values_of(inputs, dot));
  }

  /// The operand's value before its fields are followed.
  Value head_of(const Operand& operand, const Value& dot, const Inputs& inputs) {
    if (operand.kind == Operand::Kind::function) return call(*operand.function, dot, inputs, operand.line);
    if (inputs.size() > 0) throw Error{"only a function takes arguments"};
    switch (operand.kind) {
      case Operand::Kind::constant: return operand.constant;
      case Operand::Kind::string: return std::string_view{operand.text};
      case Operand::Kind::variable: return variable(operand.text);
      case Operand::Kind::pipeline: {
        const Nested nested;
        return value_of(operand.pipeline, dot);
      }
      default: return dot;
    }
  }

  std::vector<Value> values_of(const Inputs& inputs, const Value& dot) {
    std::vector<Value> values;
    values.reserve(inputs.size());
    for (const auto& operand : inputs.operands) values.push_back(value_of(operand, dot));
    if (inputs.piped) values.push_back(*inputs.piped);
    return values;
  }

  Value call(const Function& function, const Value& dot, const Inputs& inputs, std::size_t line) {
    if (inputs.size() > 0 && (function.name == "and" || function.name == "or")) {
      return first_that_is(function.name == "or", dot, inputs);
    }
    auto arguments = values_of(inputs, dot);
    for (std::size_t at = 0; at < inputs.operands.size(); ++at) {
      if (inputs.operands[at].kind == Operand::Kind::constant) {
        arguments[at] = function.fit_constant(at, arguments[at]);
      }
    }
    line_ = line;
    return function.call(arguments);
  }

  /// The first input of this truth, else the last. Those after it are not evaluated.
  Value first_that_is(bool truth, const Value& dot, const Inputs& inputs) {
    Value value;
    for (const auto& operand : inputs.operands) {
      value = value_of(operand, dot);
      if (is_true(value) == truth) return value;
    }
    return inputs.piped.value_or(value);
  }

  const Program& program_;
  std::size_t& line_;
  std::vector<Variable> variables_;
  Text output_;
};

}  // namespace

std::string evaluate(const Program& program, const Value& context, std::size_t& line) {
  Evaluator evaluator{program, line};
  evaluator.run_template(program.name, context);
  return evaluator.take_output();
}

}  // namespace slipway::gotemplate
