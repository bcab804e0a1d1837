#pragma once

#include "slipway/cli/framework/flags.hpp"
#include "slipway/testkit/blueprint.hpp"

namespace slipway::cli {

// `where` is like "every node".
void add_mount_flag(Subcommand command, std::vector<cluster::Mount>& mounts, const std::string& where);
void add_publish_flag(Subcommand command, std::vector<cluster::PublishedPort>& ports,
                      const std::string& where);

/// What `run`, `cluster create` and `pool start` share: which cluster, and what goes into it.
class EnvironmentFlags {
 public:
  /// The cluster, and the manifests.
  void add_to(Subcommand command);
  /// What a pool cannot have.
  void add_extras_to(Subcommand command);

  /// The file's, with the flags on top. It makes a cluster of its own unless the file says otherwise.
  /// With a `name`, that cluster stays.
  testkit::Blueprint blueprint(const Context& context, const std::string& name = {}) const;

 private:
  testkit::Blueprint read_config(const Context& context, const std::string& name) const;
  void add_cluster_flags(Subcommand command);
  void add_node_flags(Subcommand command);
  void lay_over(cluster::Options& options) const;

  std::string config_;
  cluster::Options cluster_;
  std::optional<cluster::Controllers> controllers_;
  std::size_t node_count_ = 0;
  std::vector<cluster::PublishedPort> published_;
  InputFlags input_;
  apply::Options applying_;
  std::vector<std::string> addons_;
  std::string diagnostics_;
};

}  // namespace slipway::cli
