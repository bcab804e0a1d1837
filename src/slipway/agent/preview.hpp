#pragma once

#include "slipway/agent/origin/origin.hpp"

namespace slipway::agent {

struct InputFile {
  std::string name;
  std::string bytes;
};

/// Reads InitTemplates and InitTargets without a server. A file that has neither is one template's text. The
/// result is every template in order, or with a `target` that one's sources. Throws an `Error` with the
/// lines, and if a namespace is named that may not choose the target.
Sources read_sources(std::vector<InputFile> files, const std::string& target,
                     const std::string& namespace_name, bool allow_environment, const Progress& progress);

/// The objects that an assignment would create, in order. Throws an `Error` that lists each template's
/// problems.
JsonArray preview(const Assignment& assignment, const Progress& progress, const Deadline& deadline);

}  // namespace slipway::agent
