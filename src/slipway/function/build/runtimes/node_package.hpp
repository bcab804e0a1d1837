#pragma once

#include "slipway/function/build/runtimes/dependencies.hpp"

namespace slipway::function {

/// A project's package.json. Calls throw `Error`.
class NodePackage {
 public:
  static constexpr auto server = "faas-js-runtime";

  /// What the server is started with.
  struct Start {
    std::vector<std::string> environment;
    std::vector<std::string> arguments;
  };

  explicit NodePackage(const BuildContext& context);

  /// As the script "start" says, if that is just "[NAME=VALUE]... faas-js-runtime ARGUMENT...". An image has
  /// no shell for any other.
  Start start(const std::string& usual_entry) const;

  /// Whether npm needs more of the project than this file and its lock.
  bool installs_from_sources() const;

  /// A directory with `node_modules`, and if they were needed the project's files as npm left them. npm works
  /// there, so the user's own `node_modules` is neither used nor changed.
  Dependencies install(const std::string& node_version, bool with_tools) const;

 private:
  /// The paths of dependencies such as "file:libs/a".
  std::vector<Path> local_dependencies() const;

  const BuildContext& context_;
  Json json_;
};

}  // namespace slipway::function
