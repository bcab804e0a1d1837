#pragma once

#include <span>

#include "slipway/base/error.hpp"
#include "slipway/cluster/node_options.hpp"
#include "slipway/document/fields.hpp"

namespace slipway::cluster {

/// A node as it was settled: it has a name, and its mounts have absolute paths.
struct NodeRecord : NodeOptions {
  /// Its place in the cluster's `Network`, and among its directories.
  int slot = 0;

  /// The first slot that `others` leave free goes to it, and unless it has a name so does that slot's. Throws
  /// `Error` for options that are malformed, a name that is taken, or a network that is full.
  static NodeRecord beside(std::span<const NodeRecord> others, NodeOptions options, int capacity);

  /// Its servers have names like "kubelet@slipway-2". Those of the first slot have their programs'.
  std::string server_name(std::string_view program) const;

  JsonObject to_json() const;
  static NodeRecord from(const Fields& fields);
};

Error no_such_node(const std::string& name, const std::vector<NodeRecord>& nodes);

/// As in a Node's spec. Throws `Error`.
JsonObject parse_taint(std::string_view text);

/// Refuses what is malformed, without reading any file.
void check_node_options(const NodeOptions& options);
void check_mount(const Mount& mount);
/// With absolute paths. Throws `Error` if one's source is missing.
std::vector<Mount> resolved_mounts(std::vector<Mount> mounts);

// In requests and records alike. Readers throw `Error`.
JsonObject node_options_to_json(const NodeOptions& options);
NodeOptions node_options_from(const Fields& fields);
JsonArray mounts_to_json(const std::vector<Mount>& mounts);
std::vector<Mount> mounts_in(const Fields& fields);
JsonArray nodes_to_json(const std::vector<NodeRecord>& nodes);
std::vector<NodeRecord> nodes_in(const Fields& fields);

}  // namespace slipway::cluster
