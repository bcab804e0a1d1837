#pragma once

#include <map>

#include "slipway/function/create.hpp"

namespace slipway::function {

struct Template {
  struct File {
    std::string content;
    bool executable = false;
  };
  std::map<Path, File> files;
  /// What it adds to func.yaml.
  Json settings = JsonObject{};

  /// Throws an `Error` that lists the choices.
  static Template find(const CreateOptions& options, const Deadline& deadline);
};

/// By language.
using TemplateNames = std::map<std::string, std::vector<std::string>>;

/// Those of a directory or Git URL, or without one the built-in and the installed ones. Throws `Error`.
TemplateNames list_templates(const std::string& repository, const Deadline& deadline);

}  // namespace slipway::function
