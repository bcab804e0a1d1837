#pragma once

#include <map>
#include <string>
#include <vector>

#include "slipway/gotemplate/functions.hpp"

namespace slipway::gotemplate {

struct Operand;
struct Node;

/// A function or method with its arguments, or one operand alone.
using Command = std::vector<Operand>;
using Block = std::vector<Node>;

struct Pipeline {
  std::vector<std::string> variables;
  bool assigns = false;  ///< `=` and not `:=`.
  std::vector<Command> commands;
};

struct Operand {
  enum class Kind { constant, string, dot, variable, function, pipeline };

  Kind kind = Kind::dot;
  std::size_t line = 0;
  Value constant;
  std::string text;  ///< A string's content, or a variable's name.
  const Function* function = nullptr;
  Pipeline pipeline;
  std::vector<std::string> fields;  ///< To follow from all of the above.
};

struct Branch {
  Pipeline pipeline;
  Block body;
};

struct Node {
  enum class Kind { text, action, condition, with, range, call, break_loop, continue_loop };

  Kind kind = Kind::text;
  std::size_t line = 0;
  std::string text;  ///< What to print, or the template to call.
  Pipeline pipeline;
  std::vector<Branch> branches;  ///< The first, and one for each `else if` or `else with`.
  Block otherwise;
};

struct Program {
  std::string name;
  std::string file;
  std::size_t first_line = 1;
  std::map<std::string, Block> templates;  ///< The main one too, under `name`.
  bool is_repeatable = true;
};

}  // namespace slipway::gotemplate
