#pragma once

#include <string>
#include <vector>

#include "slipway/base/process/process.hpp"
#include "slipway/base/progress.hpp"

namespace slipway::oci {

/// The buildah component, with storage of its own in Slipway's cache. Calls throw `Error`.
class Buildah {
 public:
  /// Installs it if it is missing.
  Buildah(const Progress& progress, Deadline deadline);

  static Path directory();
  /// Returns its standard output.
  std::string run(const std::vector<std::string>& arguments) const;
  /// Passes on each line of both its streams. If it fails and there is no `on_line`, the `Error` quotes the
  /// last ones.
  void run_aloud(const std::vector<std::string>& arguments,
                 const std::function<void(std::string_view)>& on_line) const;
  /// For the commands that copy images.
  static std::string policy_flag();

 private:
  Command command_for(const std::vector<std::string>& arguments) const;
  void choose_driver();

  Deadline deadline_;
  Command start_;
};

}  // namespace slipway::oci
