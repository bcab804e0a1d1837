#pragma once

#include <string>

#include "slipway/cluster/servers/sandboxed.hpp"

namespace slipway::cluster {

/// The programs that nodes add to a control plane. They can do without slirp4netns, which is not among them.
std::span<const std::string_view> node_programs();

struct NodeConfiguration {
  SandboxSetup setup;
  /// How to start each of its servers, by its program.
  std::map<std::string, sandbox::InnerCommand> servers;
};

/// Writes the files that a node's servers read. `cgroup` is empty if the host delegates none.
NodeConfiguration configure_node(const Directory& directory, const Record& record, const NodeRecord& node,
                                 const sandbox::IdMap& ids, const Path& cgroup, const Deadline& deadline);

}  // namespace slipway::cluster
