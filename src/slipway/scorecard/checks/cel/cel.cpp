#include "slipway/scorecard/checks/cel/cel.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "slipway/base/text/text.hpp"
#include "slipway/scorecard/checks/cel/syntax.hpp"
#include "slipway/scorecard/checks/cel/types.hpp"

namespace slipway::scorecard {
namespace cel {
namespace {

using Kind = Expression::Kind;

constexpr std::size_t longest_rule = 100'000;  // as in cel-go
constexpr std::size_t largest_type = 500;      // each step of a chain can double it

std::size_t count_characters(std::string_view text) {
  return std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xC0U) != 0x80U; });
}

std::string describe_place(std::string_view rule, std::string_view place) {
  const auto before = rule.substr(0, place.data() - rule.data());
  const auto column = count_characters(before.substr(before.rfind('\n') + 1)) + 1;
  const auto line = std::ranges::count(before, '\n') + 1;
  return line > 1 ? fmt::format("line {}, column {}", line, column) : fmt::format("column {}", column);
}

/// "a.b.c", if the tree is nothing else.
std::string dotted_name(const Expression& tree) {
  if (tree.kind == Kind::name) return std::string{tree.token.text};
  const auto before = tree.kind == Kind::field ? dotted_name(tree.operands[0]) : "";
  return before.empty() ? "" : fmt::format("{}.{}", before, tree.token.text);
}

bool names_a_type(std::string_view name) {
  return is_one_of(name, {"bool", "bytes", "double", "int", "list", "map", "null_type", "string", "type",
                          "uint", "google.protobuf.Duration", "google.protobuf.Timestamp"});
}

bool is_loop(const Expression& method) {
  const auto arguments = method.operands.size() - 1;
  return (arguments == 2 && is_one_of(method.token.text, {"all", "exists", "exists_one", "filter", "map"})) ||
         (arguments == 3 && method.token.text == "map");
}

[[noreturn]] void fail(const Expression& tree, std::string message) {
  throw Fault{tree.token.text, std::move(message)};
}

/// cel-go refuses these constants after its type check, when it plans the lookup.
void require_key(const Expression& key, const Type& type) {
  const bool is_constant = key.kind == Kind::literal || names_a_type(dotted_name(key));
  if (is_constant && is_one_of(type.name, {"null", "bytes", "type"})) {
    fail(key, fmt::format("a key cannot be {}", type.name));
  }
}

class Checker {
 public:
  Type type_of(const Expression& tree) {
    switch (tree.kind) {
      case Kind::literal: return {tree.token.type};
      case Kind::name: return variable(tree);
      case Kind::field: return field(tree);
      case Kind::call: return call(tree);
      case Kind::method: return is_loop(tree) ? loop(tree) : apply(tree, fmt::format(".{}", tree.token.text));
      case Kind::list: return collection(tree, {"list", {{"open"}}});
      case Kind::map: break;
    }
    return collection(tree, {"map", {{"open"}, {"open"}}});
  }

 private:
  Type variable(const Expression& tree) const {
    const auto name = tree.token.text;
    const auto found = std::find_if(variables_.rbegin(), variables_.rend(),
                                    [&](const auto& each) { return each.first == name; });
    if (found != variables_.rend()) return found->second;
    if (!names_a_type(name)) fail(tree, fmt::format("there is no variable \"{}\"", name));
    return {"type"};
  }

  Type field(const Expression& tree) {
    if (names_a_type(dotted_name(tree))) return {"type"};
    const auto owner = type_of(tree.operands[0]);
    if (owner.name == "map") return owner.parts[1];
    if (!owner.fits_all()) {
      fail(tree, fmt::format("{} has no field \"{}\"", owner.to_string(), tree.token.text));
    }
    return {"dyn"};
  }

  void require_condition(const Expression& tree) {
    const auto type = type_of(tree);
    if (!common_type(type, {"bool"})) fail(tree, fmt::format("expected bool, not {}", type.to_string()));
  }

  Type call(const Expression& tree) {
    const auto name = tree.token.text;
    if (name == "has" && tree.operands.size() == 1) {
      if (tree.operands[0].kind != Kind::field) fail(tree, "has takes a field, as in has(p.value)");
      field(tree.operands[0]);
    } else if (name == "&&" || name == "||") {
      for (const auto& operand : tree.operands) require_condition(operand);
    } else {
      return apply(tree, name);
    }
    return {"bool"};
  }

  Type apply(const Expression& tree, std::string_view function) {
    if (!is_function(function)) {
      fail(tree,
           fmt::format("there is no {} \"{}\" with {}", tree.kind == Kind::method ? "method" : "function",
                       tree.token.text,
                       count_of(tree.operands.size() - (tree.kind == Kind::method ? 1 : 0), "argument")));
    }
    std::vector<Type> arguments;
    for (const auto& operand : tree.operands) arguments.push_back(type_of(operand));
    if (function == "[") require_key(tree.operands[1], arguments[1]);
    if (auto result = result_of(function, arguments)) return std::move(*result);

    std::vector<std::string> names;
    for (const auto& argument : arguments) names.push_back(argument.to_string());
    fail(tree, fmt::format("\"{}\" does not take ({})", tree.token.text, join(names, ", ")));
  }

  /// cel-go loops over dyn, but not over any.
  Type element_of(const Expression& range) {
    const auto type = type_of(range);
    if (!type.parts.empty()) return type.parts[0];
    if (type.name == "any") fail(range, "a loop cannot take a value of type any: put dyn(...) around it");
    if (!type.fits_all()) fail(range, fmt::format("a loop takes a list or a map, not {}", type.to_string()));
    return {"dyn"};
  }

  Type loop(const Expression& tree) {
    const auto name = tree.token.text;
    const auto& declared = tree.operands[1];
    if (declared.kind != Kind::name || declared.token.text == "__result__") {
      fail(declared, fmt::format("the first argument of {} must name a variable", name));
    }
    auto element = element_of(tree.operands[0]);
    variables_.emplace_back(declared.token.text, element);
    if (name != "map" || tree.operands.size() == 4) require_condition(tree.operands[2]);
    if (name == "map") element = type_of(tree.operands.back());
    variables_.pop_back();
    return name == "map" || name == "filter" ? bounded({"list", {element}}, tree) : Type{"bool"};
  }

  Type collection(const Expression& tree, Type type) {
    std::size_t index = 0;
    for (const auto& operand : tree.operands) {
      auto& part = type.parts[index++ % type.parts.size()];
      part = common_type(part, type_of(operand)).value_or(Type{"dyn"});
    }
    return bounded(std::move(type), tree);
  }

  static Type bounded(Type type, const Expression& tree) {
    if (type.size() > largest_type) fail(tree, "the type of this is too large");
    return type;
  }

  /// The innermost is the last.
  std::vector<std::pair<std::string_view, Type>> variables_{
      {"properties", Type{"list", {Type{"map", {{"string"}, {"any"}}}}}}};
};

}  // namespace
}  // namespace cel

void check_cel_rule(std::string_view rule) try {
  if (cel::count_characters(rule) > cel::longest_rule) {
    throw Error{fmt::format("it is longer than {} characters", cel::longest_rule)};
  }
  const auto tree = cel::parse(rule);
  const auto type = cel::Checker{}.type_of(tree);
  if (type.name != "bool") cel::fail(tree, fmt::format("the result must be bool, not {}", type.to_string()));
} catch (const cel::Fault& fault) {
  throw Error{fmt::format("{}: {}", cel::describe_place(rule, fault.place), fault.message())};
}

}  // namespace slipway::scorecard
