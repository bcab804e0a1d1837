#pragma once

#include <map>
#include <string>
#include <vector>

#include "slipway/cluster/options.hpp"
#include "slipway/components/store.hpp"
#include "slipway/document/json.hpp"

namespace slipway::cluster {

enum class ApiProvider { kubernetes, kcp };

struct NodeRecord {
  /// The one node that a cluster can have so far. Its network is its own, so no two clusters collide.
  static NodeRecord first() {
    return {.name = "slipway", .address = "10.244.0.1", .pod_range = "10.244.0.0/24"};
  }

  std::string name;
  std::string address;
  std::string pod_range;
  /// Who owns its files, as `IdMap::to_string` gives it.
  std::string id_map;
};

/// What a cluster is made of: all that must be the same at its next start. Its supervisor keeps it in
/// cluster.json.
struct Record {
  /// Empty for a throwaway cluster.
  std::string name;
  ApiProvider provider = ApiProvider::kubernetes;
  std::vector<NodeRecord> nodes;

  std::map<std::string, components::Component, std::less<>> components;
  Controllers controllers = Controllers::none;
  std::vector<std::string> apiserver_args;
  std::string feature_gates;
  std::string service_range = "10.0.0.0/16";

  /// The last ones used, which the next start tries first. Only a cluster with nodes has a registry.
  int port = 0;
  int registry_port = 0;

  bool is_kcp() const { return provider == ApiProvider::kcp; }
  bool has_nodes() const { return !nodes.empty(); }
  /// The program that serves the API.
  std::string api_server() const { return is_kcp() ? "kcp" : "kube-apiserver"; }
  /// Its version, unless that is kcp.
  std::optional<components::Version> kubernetes() const;
  /// Where an administrator's requests go.
  std::string url() const;
  /// Throws `Error` if the cluster does not have it.
  const components::Component& component(std::string_view program) const;

  Json to_json() const;
  /// Throws `Error` for a member that is missing or of the wrong type, and for the format of a later release.
  static Record read(const Path& file);
};

}  // namespace slipway::cluster
