#pragma once

#include <optional>
#include <string>
#include <vector>

#include "slipway/cli/framework/command_line.hpp"
#include "slipway/cluster/cluster.hpp"

namespace slipway::cli {

/// Which of Slipway's own clusters a command is about: the one that it names, or else that of the `slipway
/// run` inside which it runs.
class ClusterChoice {
 public:
  /// Declares the argument CLUSTER, which a shell completes.
  void add_argument_to(Subcommand command);
  void add_flag_to(Subcommand command, const std::string& help);
  /// For a command that has taken the name from among other words.
  void choose(std::string name) { names_ = {std::move(name)}; }

  bool is_named() const { return !names_.empty(); }
  /// Both throw `Error` for a cluster that does not exist. The second throws `UsageError` if there is no
  /// choice.
  std::optional<cluster::Cluster> find() const;
  cluster::Cluster get() const;

 private:
  std::vector<std::string> names_;
  std::string how_to_name_ = "give its name";
};

}  // namespace slipway::cli
