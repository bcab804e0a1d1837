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

}  // namespace slipway::function
