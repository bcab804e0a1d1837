#pragma once

#include <functional>

#include "slipway/base/fs/files.hpp"
#include "slipway/base/progress.hpp"
#include "slipway/function/project/function.hpp"

namespace slipway::function {

/// A directory with a func.yaml. Calls throw `Error`.
class Project {
 public:
  /// Changes the file's values. It may throw `Error`.
  using Edit = std::function<void(Json&)>;

  /// Reads, migrates and checks func.yaml, and writes nothing. Warnings go to `progress`. `cluster` is text
  /// that only one cluster has. What `save_for_node` kept for that cluster lies over func.yaml.
  explicit Project(const Path& directory, const Progress& progress = {}, std::string cluster = {});

  /// Absolute.
  const Path& directory() const { return directory_; }
  Path file() const { return directory_ / "func.yaml"; }
  const Function& function() const { return function_; }

  /// Changes the function in memory. An edit that would make it invalid is refused.
  void edit(Edit change);
  /// The same for a change that is not to be saved.
  void assume(const Edit& change);
  /// Makes the edits to the file as it is by now. Only the text of what they change is replaced.
  void save();
  /// Keeps the edits in `.func` instead, for the project's cluster alone.
  void save_for_node();

  /// The registry, as "HOST:PORT", for which a saved `registryInsecure` holds: the one for which it was
  /// given, or else the one that func.yaml named beside it. Empty if func.yaml named none.
  const std::optional<std::string>& insecure_registry() const { return insecure_registry_; }
  /// An edit that sets `registryInsecure`. Without it, that goes when an edit names another registry.
  void allow_insecure(std::string registry);

  /// Slipway's own corner of `.func`, which Git ignores. It is made if it is missing.
  Path work_directory() const;
  /// Where each local run has a directory that is named for its port.
  Path runs_directory() const { return directory_ / ".func/runs"; }

 private:
  void save(const std::string& cluster);
  Json values_in(const std::string& text) const;

  Path directory_;
  std::string cluster_;
  /// Without notes and edits.
  std::string stored_text_;
  std::string text_;
  Function function_;
  std::vector<Edit> edits_;
  std::optional<std::string> insecure_registry_;
  std::optional<std::string> newly_insecure_;
};

}  // namespace slipway::function
