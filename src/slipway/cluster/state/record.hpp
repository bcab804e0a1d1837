#pragma once

#include <map>
#include <string>
#include <vector>

#include "slipway/cluster/options.hpp"
#include "slipway/cluster/state/network.hpp"
#include "slipway/cluster/state/node_record.hpp"
#include "slipway/components/store.hpp"
#include "slipway/document/json.hpp"

namespace slipway::cluster {

enum class ApiProvider { kubernetes, kcp };

/// What a cluster with nodes has beyond a control plane.
struct DataPlaneRecord {
  Network network;
  /// Never empty.
  std::vector<NodeRecord> nodes;
  /// For every node.
  std::vector<Mount> mounts;
  /// Who owns the nodes' files, as `IdMap::to_string` gives it.
  std::string id_map;
  int registry_port = 0;
  ApiEndpoint api;
  SystemOptions system;

  /// What every cluster with a node had in release 0.1.
  static DataPlaneRecord with_one_node() { return {Network::choose({}), {NodeRecord::beside({}, {}, 1)}}; }
};

/// What a cluster is made of: all that must be the same at its next start. Its supervisor keeps it in
/// cluster.json.
struct Record {
  /// Empty for a throwaway cluster.
  std::string name;
  ApiProvider provider = ApiProvider::kubernetes;
  std::optional<DataPlaneRecord> data_plane;
  /// The network of clusters that it is on, if any.
  std::string peer_network;

  std::map<std::string, components::Component, std::less<>> components;
  Controllers controllers = Controllers::none;
  std::vector<std::string> apiserver_args;
  std::vector<std::string> controller_manager_args;
  std::vector<std::string> scheduler_args;
  std::vector<std::string> etcd_args;
  std::string feature_gates;
  std::string service_range = "10.0.0.0/16";

  /// The last one used, which the next start tries first. The same goes for the registry's.
  int port = 0;
  /// Empty for the usual one.
  std::string context;

  bool is_kcp() const { return provider == ApiProvider::kcp; }
  bool has_nodes() const { return data_plane.has_value(); }
  /// The program that serves the API.
  std::string api_server() const { return is_kcp() ? "kcp" : "kube-apiserver"; }
  /// Its version, unless that is kcp.
  std::optional<components::Version> kubernetes() const;
  /// Where an administrator's requests go.
  std::string url() const;
  /// The same for the user's kubeconfig, which names the address that the user chose.
  std::string public_url() const;
  /// What kubeconfigs call it.
  std::string context_name() const;
  /// Throws `Error` if the cluster does not have it.
  const components::Component& component(std::string_view program) const;

  Json to_json() const;
  /// Throws `Error` for a member that is missing or of the wrong type, and for the format of a later release.
  static Record read(const Path& file);
};

}  // namespace slipway::cluster
