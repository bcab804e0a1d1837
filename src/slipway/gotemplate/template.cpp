#include "slipway/gotemplate/template.hpp"

#include <fmt/core.h>

#include "slipway/gotemplate/parse/parser.hpp"
#include "slipway/gotemplate/runtime/evaluator.hpp"
#include "slipway/gotemplate/runtime/json_values.hpp"

namespace slipway::gotemplate {
namespace {

void add_place(Error& error, const Program& program, std::size_t line) {
  error.add_context(fmt::format("{}:{}", program.file, line));
}

}  // namespace

Template::Template(const std::string& name, std::string_view text, const TemplateOptions& options) {
  auto program = std::make_shared<Program>(
      Program{name, options.file.empty() ? name : options.file, options.first_line});
  auto line = options.first_line;
  try {
    parse(text, options.allow_environment, *program, line);
  } catch (Error& error) {
    add_place(error, *program, line);
    throw;
  }
  program_ = std::move(program);
}

std::string Template::render(const Json& context, const Deadline& deadline,
                             std::chrono::seconds clock_offset) const {
  auto line = program_->first_line;
  try {
    const Arena arena{deadline, clock_offset};
    return evaluate(*program_, to_context(context), line);
  } catch (Error& error) {
    add_place(error, *program_, line);
    throw;
  }
}

bool Template::is_repeatable() const {
  return program_->is_repeatable;
}

}  // namespace slipway::gotemplate
