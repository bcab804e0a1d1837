#include "slipway/cluster/servers/flags.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "slipway/base/text/text.hpp"
#include "slipway/cluster/state/keys.hpp"
#include "slipway/cluster/state/node_layout.hpp"

namespace slipway::cluster {
namespace {

// The two protection controllers take off the finalizers that admission puts on claims and volumes. Without
// them a namespace that holds a claim could never go.
constexpr std::string_view core_controllers =
    "namespace-controller,garbage-collector-controller,serviceaccount-controller,serviceaccount-token-"
    "controller,"
    "root-ca-certificate-publisher-controller,clusterrole-aggregation-controller,"
    "persistentvolumeclaim-protection-controller,persistentvolume-protection-controller";

std::string flag(std::string_view name, const auto& value) {
  return fmt::format("--{}={}", name, value);
}

std::string_view name_of(std::string_view whole_flag) {
  return cut(whole_flag, "=").before;
}

/// The user's flags replace those of the same names. A server adds the gates to the user's own.
std::vector<std::string> with_users(std::vector<std::string> flags, const std::vector<std::string>& users,
                                    const std::string& gates) {
  std::erase_if(flags,
                [&](const std::string& own) { return std::ranges::count(users, name_of(own), name_of) > 0; });
  if (!gates.empty()) flags.push_back(flag("feature-gates", gates));
  flags.insert(flags.end(), users.begin(), users.end());
  return flags;
}

bool lists(const std::vector<std::string>& flags, std::string_view name, std::string_view item) {
  return std::ranges::any_of(flags, [&](const std::string& each) {
    return name_of(each) == name && std::ranges::count(split(cut(each, "=").after, ','), item) > 0;
  });
}

/// Whatever else the user has chosen, each kubelet gets the rights of its own node. A server joins the lists
/// of a flag that is repeated.
void authorize_nodes(std::vector<std::string>& flags) {
  if (!lists(flags, "--authorization-mode", "Node"))
    flags.insert(flags.begin(), flag("authorization-mode", "Node"));
  if (!lists(flags, "--disable-admission-plugins", "NodeRestriction"))
    flags.push_back(flag("enable-admission-plugins", "NodeRestriction"));
}

std::vector<std::string> node_flags() {
  return {flag("kubelet-client-certificate", key_files::admin),
          flag("kubelet-client-key", key_files::admin_key),
          flag("kubelet-certificate-authority", key_files::authority),
          flag("kubelet-preferred-address-types", "InternalIP"),
          flag("egress-selector-config-file", egress_config),
          flag("proxy-client-cert-file", key_files::front_proxy),
          flag("proxy-client-key-file", key_files::front_proxy_key),
          flag("requestheader-client-ca-file", key_files::front_proxy_authority),
          flag("requestheader-username-headers", "X-Remote-User"),
          flag("requestheader-group-headers", "X-Remote-Group"),
          flag("requestheader-extra-headers-prefix", "X-Remote-Extra-")};
}

/// `flags` with those that every API server gets, and with the user's, which replace them.
std::vector<std::string> serving_flags(const Record& record, std::vector<std::string> flags) {
  flags.insert(flags.end(),
               {flag("etcd-servers", fmt::format("unix://{}", etcd_client_socket)),
                flag("bind-address", record.has_nodes() ? "0.0.0.0" : "127.0.0.1"),
                flag("secure-port", record.has_nodes() ? node_layout::api_port : record.port),
                flag("tls-cert-file", key_files::server), flag("tls-private-key-file", key_files::server_key),
                flag("client-ca-file", key_files::authority)});
  return with_users(std::move(flags), record.apiserver_args, record.feature_gates);
}

/// For a server that is a client of the API server, and has no clients of its own.
std::vector<std::string> client_flags() {
  return {flag("kubeconfig", controllers_kubeconfig), flag("leader-elect", false), flag("secure-port", 0),
          flag("kube-api-qps", 1000), flag("kube-api-burst", 1000)};
}

/// A lost node's pods are evicted as their tolerations say, however many nodes are lost and however soon
/// after another. By default that takes ten seconds for each, and stops when most of a small cluster is lost.
std::vector<std::string> node_lifecycle_flags() {
  return {flag("node-monitor-period", "2s"), flag("node-eviction-rate", 100),
          flag("secondary-node-eviction-rate", 100), flag("large-cluster-size-threshold", 0)};
}

}  // namespace

std::vector<std::string> etcd_flags(const Record& record, Durability durability) {
  const auto clients = fmt::format("unix://{}", etcd_client_socket);
  const auto peers = fmt::format("unix://{}", etcd_peer_socket);
  std::vector flags{
      flag("data-dir", "etcd"),
      flag("listen-client-urls", clients),
      flag("advertise-client-urls", clients),
      flag("listen-peer-urls", peers),
      flag("initial-advertise-peer-urls", peers),
      flag("initial-cluster", "default=" + peers),
      // The log makes a write last. Looking ten times a second for what to move to the database is a third of
      // an idle etcd's work.
      flag("backend-batch-interval", "500ms"),
  };
  // Without fsync, older ones also keep writes in their own buffers, and would come back from a crash without
  // them.
  const bool can_skip_fsync = record.component("etcd").version >= components::Version{3, 4, 16};
  if (durability == Durability::disposable && can_skip_fsync) flags.push_back(flag("unsafe-no-fsync", true));
  return with_users(std::move(flags), record.etcd_args, {});
}

std::vector<std::string> apiserver_flags(const Record& record) {
  std::vector flags{
      // Otherwise it looks for a default route. Loopback cannot be an endpoint, and the hub's is published by
      // Slipway, a second sooner.
      flag("advertise-address",
           record.data_plane
               ? address_of(HubAddress::control_plane, record.data_plane->network.primary()).to_string()
               : "127.0.0.1"),
      flag("endpoint-reconciler-type", "none"),
      flag("authorization-mode", "RBAC"),
      flag("allow-privileged", true),
      flag("service-cluster-ip-range", record.service_range),
      flag("service-account-issuer", "https://kubernetes.default.svc.cluster.local"),
      flag("service-account-key-file", key_files::token_key),
      flag("service-account-signing-key-file", key_files::token_key),
  };
  if (record.has_nodes()) std::ranges::copy(node_flags(), std::back_inserter(flags));
  flags = serving_flags(record, std::move(flags));
  if (record.has_nodes()) authorize_nodes(flags);
  if (record.controllers == Controllers::none &&
      !lists(flags, "--enable-admission-plugins", "ServiceAccount")) {
    flags.push_back(flag("disable-admission-plugins", "ServiceAccount"));
  }
  return flags;
}

std::vector<std::string> kcp_arguments(const Record& record) {
  auto arguments =
      serving_flags(record, {flag("root-directory", "kcp"), flag("root-ca-file", key_files::authority),
                             flag("service-account-private-key-file", key_files::token_key),
                             flag("shard-virtual-workspace-ca-file", key_files::authority)});
  arguments.insert(arguments.begin(), "start");
  return arguments;
}

std::vector<std::string> scheduler_flags(const Record& record) {
  return with_users(client_flags(), record.scheduler_args, record.feature_gates);
}

std::vector<std::string> controller_manager_flags(const Record& record) {
  auto flags = client_flags();
  flags.insert(flags.end(),
               {flag("controllers", record.controllers == Controllers::all ? "*" : core_controllers),
                flag("root-ca-file", key_files::authority),
                flag("service-account-private-key-file", key_files::token_key),
                flag("cluster-signing-cert-file", key_files::authority),
                flag("cluster-signing-key-file", key_files::authority_key),
                // The default is a directory of the host, which it would create.
                flag("flex-volume-plugin-dir", "volume-plugins")});
  if (record.has_nodes()) std::ranges::copy(node_lifecycle_flags(), std::back_inserter(flags));
  return with_users(std::move(flags), record.controller_manager_args, record.feature_gates);
}

}  // namespace slipway::cluster
