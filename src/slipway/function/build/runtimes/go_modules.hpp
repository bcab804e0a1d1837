#pragma once

#include "slipway/function/build/context.hpp"

namespace slipway::function {

/// What the go command would heed in a project: its go.mod, and the workspace that uses it, if there is one.
/// Calls throw `Error`.
class GoModules {
 public:
  struct Module {
    std::string path;
    std::string version;

    auto operator<=>(const Module&) const = default;
  };

  /// `go` names the program. It is run only if there is a go.work.
  GoModules(const BuildContext& context, std::string go);

  /// Changes whenever the answers below do.
  std::string key() const;

  std::string own_path() const;
  /// Empty if there is none, or if GOFLAGS tells Go to pass over it.
  Path vendor_directory() const;
  /// The lines of all go.sum files.
  std::string sums() const;
  /// A target without a version is a directory's absolute path. The workspace's other modules are among them.
  std::map<Module, Module> replacements() const;

 private:
  void read_workspace(const Path& file);
  Json read_module(const Path& directory) const;

  const BuildContext& context_;
  std::string go_;
  /// The project comes first.
  std::vector<Path> directories_{context_.project()};
  Path workspace_file_;
  Json workspace_;
};

}  // namespace slipway::function
