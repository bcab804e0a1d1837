#pragma once

#include <map>
#include <string>
#include <vector>

#include "slipway/cluster/options.hpp"
#include "slipway/components/store.hpp"
#include "slipway/document/json.hpp"

namespace slipway::cluster {

/// All that is settled about a cluster. A named one keeps it in cluster.json.
struct Spec {
  /// Empty for a throwaway cluster.
  std::string name;
  std::map<std::string, components::Component, std::less<>> components;
  Controllers controllers = Controllers::none;
  std::vector<std::string> apiserver_args;
  std::string feature_gates;
  std::string service_range = "10.0.0.0/16";
  /// The last one used, which the next start tries first.
  int port = 0;

  bool kcp = false;

  bool node = false;
  /// As `port`.
  int registry_port = 0;
  /// Who owns the node's files, as `IdMap::to_string` gives it.
  std::string id_map;

  // These three are only for a new cluster, and are not stored.
  Path snapshot;
  std::string snapshot_digest;
  /// It is a pool's, and may yet get a name.
  bool spare = false;

  /// The program that serves the API.
  std::string api_server() const { return kcp ? "kcp" : "kube-apiserver"; }
  /// Its version, unless that is kcp.
  std::optional<components::Version> kubernetes() const;
  /// Where an administrator's requests go.
  std::string url() const;
  /// Throws `Error` if the cluster does not have it.
  const components::Component& component(std::string_view program) const;

  Json to_json() const;
  /// Throws `Error`, also for the format of a later release.
  static Spec from_json(const Json& json);
  static Spec read(const Path& file);
  /// With what is not stored, for another process.
  Json to_order() const;
  static Spec from_order(const Json& json);
};

}  // namespace slipway::cluster
