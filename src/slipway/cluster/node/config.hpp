#pragma once

#include <string>

#include "slipway/cluster/state/directory.hpp"
#include "slipway/cluster/state/record.hpp"
#include "slipway/sandbox/sandbox.hpp"

namespace slipway::cluster {

/// The programs that a node adds to a control plane. It can do without slirp4netns, which is not among them.
std::span<const std::string_view> node_programs();

/// Writes the files that the node's servers read, for the record's ports, and returns the sandbox that shows
/// them. `cgroup` is empty if the host delegates none.
sandbox::Layout configure_node(const Directory& directory, const Record& record, const NodeRecord& node,
                               const sandbox::IdMap& ids, const Path& cgroup, const Deadline& deadline);
/// Without outbound traffic, names outside the cluster fail at once.
void configure_dns(const Directory& directory, const NodeRecord& node, bool outbound,
                   const sandbox::IdMap& ids);

/// How to start one of the node's servers.
sandbox::InnerCommand server_command(const std::string& program, const Record& record,
                                     const NodeRecord& node);
/// How to run any other program inside, by its name.
sandbox::InnerCommand tool_command(std::vector<std::string> arguments);

}  // namespace slipway::cluster
