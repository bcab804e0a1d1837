#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <string_view>

#include "slipway/base/deadline.hpp"
#include "slipway/document/json.hpp"

namespace slipway::gotemplate {

struct Program;

struct TemplateOptions {
  /// Where the text stands, for errors. Without a file they give the template's name.
  std::string file;
  std::size_t first_line = 1;
  /// Lets `env` and `expandenv` show this process's environment to whoever writes the template.
  bool allow_environment = false;
};

/// A Go text/template with sprig's functions; see docs/reference/templates.md. Immutable, so cheap to copy
/// and thread-safe.
class Template {
 public:
  /// Throws an `Error` that starts with FILE:LINE, also for a function that is unknown, left out or not
  /// allowed.
  Template(const std::string& name, std::string_view text, const TemplateOptions& options = {});

  /// If `context` is an object it acts as a Go struct: to name a field that it lacks is an error. Objects
  /// inside it are maps. The template sees a clock that is ahead by `clock_offset`.
  ///
  /// Throws an `Error` that starts with FILE:LINE, also at a limit; `TimedOut`; and `Cancelled`.
  std::string render(const Json& context, const Deadline& deadline = Deadline{},
                     std::chrono::seconds clock_offset = {}) const;

  /// Whether it names no function that draws on chance or reads the clock.
  bool is_repeatable() const;

 private:
  std::shared_ptr<const Program> program_;
};

}  // namespace slipway::gotemplate
