#pragma once

#include <functional>

#include "slipway/base/files.hpp"
#include "slipway/base/progress.hpp"
#include "slipway/function/function.hpp"

namespace slipway::function {

/// A directory with a func.yaml. Calls throw `Error`.
class Project {
 public:
  /// Changes the file's values. It may throw `Error`.
  using Edit = std::function<void(Json&)>;

  /// Reads, migrates and checks func.yaml, and writes nothing. Warnings go to `progress`.
  explicit Project(const Path& directory, const Progress& progress = {});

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

  /// Slipway's own corner of `.func`, which Git ignores. It is made if it is missing.
  Path work_directory() const;
  /// Where each local run has a directory that is named for its port.
  Path runs_directory() const { return directory_ / ".func/runs"; }

 private:
  Path directory_;
  std::string text_;
  Function function_;
  std::vector<Edit> edits_;
};

}  // namespace slipway::function
