#pragma once

#include "slipway/base/deadline.hpp"
#include "slipway/function/project/project.hpp"

namespace slipway::function {

struct CreateOptions {
  /// Its name becomes the function's. It may exist, if all that it holds is hidden.
  Path directory = ".";
  std::string runtime;
  /// "http", "cloudevents", or "REPOSITORY/NAME" for one of func's installed repositories.
  std::string template_name = "http";
  /// A directory or Git URL of templates, laid out as RUNTIME/NAME, in place of the built-in ones.
  std::string repository;
};

/// Makes a project from a template. After an `Error` nothing of it is left.
Project create_project(const CreateOptions& options, const Deadline& deadline);

}  // namespace slipway::function
