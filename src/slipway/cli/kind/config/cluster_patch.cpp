#include "slipway/cli/kind/config/cluster_patch.hpp"

#include <fmt/core.h>

#include "slipway/base/text/text.hpp"
#include "slipway/cluster/resolution.hpp"
#include "slipway/cluster/state/keys.hpp"
#include "slipway/cluster/state/system.hpp"

namespace slipway::cli {
namespace {

constexpr auto without_kubeadm = "kubeadm does not run, and the servers come from no image";

/// Where a path leads through the innermost of these mounts, if it lies in any.
std::optional<Path> through(const std::vector<cluster::Mount>& mounts, const Path& path) {
  std::optional<Path> found;
  std::size_t depth = 0;
  for (const auto& mount : mounts) {
    const auto inside = (mount.node / "").lexically_normal().string();
    if (!(path / "").string().starts_with(inside) || inside.size() < depth) continue;
    depth = inside.size();
    found = path.string().size() <= depth ? mount.host : mount.host / path.string().substr(depth);
  }
  return found;
}

/// The cluster's own file that takes the place of one of kubeadm's.
std::optional<std::string_view> own_key_file(const Path& path) {
  if (path == "/etc/kubernetes/pki/ca.crt") return cluster::key_files::authority;
  if (path == "/etc/kubernetes/pki/ca.key") return cluster::key_files::authority_key;
  if (path == "/etc/kubernetes/pki/front-proxy-ca.crt") return cluster::key_files::front_proxy_authority;
  if (path == "/etc/kubernetes/pki/sa.key" || path == "/etc/kubernetes/pki/sa.pub")
    return cluster::key_files::token_key;
  return std::nullopt;
}

}  // namespace

void read_proxy_mode(const Setting& mode, Remarks& remarks) {
  if (is_one_of(mode.text(), {"", "nftables"})) return;
  if (mode.text() == "iptables") {
    return remarks.has_no_effect(mode,
                                 "kube-proxy uses nftables, and Services work as they would with iptables");
  }
  remarks.refuse(mode, "kube-proxy always runs, and uses nftables", "leave it out");
}

void ClusterPatcher::read_cluster(const Setting& patch) {
  for (const auto& [key, value] : patch.members()) {
    if (key == "etcd" && value.members().size() == 1 && value["local"].is_set()) {
      read_server(value["local"], servers_.at(key));
    } else if (key != "etcd" && servers_.contains(key)) {
      read_server(value, servers_.at(key));
    } else if (key == "networking") {
      read_networking(value);
    } else if (is_one_of(key, {"caCertificateValidityPeriod", "certificateValidityPeriod", "clusterName",
                               "featureGates", "imageRepository"}) ||
               (key == "dns" && !value["disabled"].is_true())) {
      remarks_.has_no_effect(value, without_kubeadm);
    } else if (!is_one_of(key, {"apiVersion", "kind", "metadata"})) {
      remarks_.refuse(value, "Slipway has no such setting",
                      key == "kubernetesVersion" ? "name the version in a node's image" : "leave it out");
    }
  }
}

void ClusterPatcher::read_server(const Setting& settings, Server& server) {
  for (const auto& member : settings.members()) {
    const auto& key = member.first;
    const auto& value = member.second;
    remarks_.attempt(value, [&] {
      if (key == "extraArgs") {
        const auto flags = value.flags();
        for (const auto& flag : flags)
          std::erase_if(server.flags, [&](const auto& each) { return each.first == flag.first; });
        // In a merge patch, null takes a flag away.
        std::ranges::copy_if(flags, std::back_inserter(server.flags),
                             [](const auto& flag) { return flag.second.is_set(); });
      } else if (key == "extraVolumes") {
        for (const auto& each : value.elements())
          server.volumes.push_back({each["hostPath"].text(), each["mountPath"].text()});
      } else if (key == "certSANs" && server.arguments == &cluster::Options::apiserver_args &&
                 value.node.value().is_array()) {
        for (const auto& each : value.elements()) {
          cluster::check_api_endpoint({.names = {each.text()}});
          options_.api.names.push_back(each.text());
        }
      } else if (is_one_of(key, {"dataDir", "imageRepository", "imageTag", "peerCertSANs", "serverCertSANs",
                                 "timeoutForControlPlane"})) {
        remarks_.has_no_effect(value, without_kubeadm);
      } else {
        throw Error{"Slipway has no such setting", "leave it out"};
      }
    });
  }
}

void ClusterPatcher::read_networking(const Setting& networking) {
  for (const auto& member : networking.members()) {
    const auto& key = member.first;
    const auto& value = member.second;
    remarks_.attempt(value, [&] {
      if (key == "podSubnet" || key == "serviceSubnet") {
        (key == "podSubnet" ? options_.pod_range : options_.service_range) = value.text();
        cluster::Network::choose(options_);
      } else if (key != "dnsDomain" || value.text() != "cluster.local") {
        throw Error{
            key == "dnsDomain" ? "the cluster's domain is cluster.local" : "Slipway has no such setting",
            "leave it out"};
      }
    });
  }
}

void ClusterPatcher::read_proxy(const Setting& patch) {
  for (const auto& member : patch.members()) {
    const auto& key = member.first;
    const auto& value = member.second;
    if (key == "mode") {
      read_proxy_mode(value, remarks_);
    } else if (is_one_of(key, {"conntrack", "iptables", "ipvs"})) {
      remarks_.has_no_effect(value,
                             "kube-proxy uses nftables, and leaves the host's connection tracking alone");
    } else if (!is_one_of(key, {"apiVersion", "kind", "metadata"})) {
      remarks_.attempt(value, [&] {
        const JsonObject setting{{key, value.node.value()}};
        cluster::check_system_options({.kube_proxy = setting});
        lay_over(options_.system.kube_proxy, setting);
      });
    }
  }
}

void ClusterPatcher::finish(const std::vector<cluster::Mount>& mounts, const Path& directory) {
  for (const auto& entry : servers_) {
    for (const auto& flag : entry.second.flags) {
      remarks_.attempt(flag.second,
                       [&] { add_flag(entry.second, flag.first, flag.second, mounts, directory); });
    }
  }
}

void ClusterPatcher::add_flag(const Server& server, const std::string& name, const Setting& value,
                              const std::vector<cluster::Mount>& mounts, const Path& directory) {
  auto text = value.text();
  if (name == "bind-address" || name == "listen-metrics-urls") {
    return remarks_.has_no_effect(
        value, "the API server listens on all of the cluster's addresses, and the other servers on none");
  }
  if (name == "service-cluster-ip-range" || name == "cluster-cidr") {
    (name == "cluster-cidr" ? options_.pod_range : options_.service_range) = text;
    cluster::Network::choose(options_);
    return;
  }
  if (name.starts_with("node-cidr-mask-size") && !is_one_of(text, {"24", "64"}))
    throw Error{"each node gets a /24, or a /64", "leave it out"};
  if (text.starts_with('/') && !text.starts_with("/dev/") && name != "etcd-prefix") {
    const auto in_node = through(server.volumes, Path{text}.lexically_normal()).value_or(text);
    const auto key_file = own_key_file(in_node);
    if (const auto on_host = through(mounts, in_node)) {
      text = absolute(*on_host);
    } else if (key_file && !directory.empty()) {
      text = directory / *key_file;
    } else if (name == "audit-log-path") {
      text = directory.empty() ? Path{"-"} : directory / "audit.log";
      remarks_.note(value.node.location(), "the API server runs on no node, and its audit log goes to " +
                                               (directory.empty() ? "its own log" : text));
    } else {
      throw Error{fmt::format("no mount of the first control-plane node leads to {}", in_node.string()),
                  "add one under extraMounts"};
    }
  }
  cluster::Options alone{.node = true};
  (alone.*server.arguments).push_back(fmt::format("--{}={}", name, text));
  cluster::check_options(alone);
  (options_.*server.arguments).push_back((alone.*server.arguments).front());
}

}  // namespace slipway::cli
