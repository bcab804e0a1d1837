#pragma once

#include "slipway/cli/framework/flags.hpp"
#include "slipway/testkit/blueprint.hpp"

namespace slipway::cli {

/// What `run`, `cluster create` and `pool start` share: which cluster, and what goes into it.
class EnvironmentFlags {
 public:
  /// The cluster, and the manifests.
  void add_to(Subcommand command);
  /// What a pool cannot have.
  void add_extras_to(Subcommand command);

  /// The file's, with the flags on top. It makes a cluster of its own unless the file says otherwise.
  testkit::Blueprint blueprint(const Context& context) const;

 private:
  void add_cluster_flags(Subcommand command);

  std::string config_;
  cluster::Options cluster_;
  std::optional<cluster::Controllers> controllers_;
  InputFlags input_;
  apply::Options applying_;
  std::vector<std::string> addons_;
  std::string diagnostics_;
};

}  // namespace slipway::cli
