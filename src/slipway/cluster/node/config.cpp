#include "slipway/cluster/node/config.hpp"

#include <fmt/core.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include <array>

#include "slipway/base/crypto/digest.hpp"
#include "slipway/base/environment.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/cluster/network/firewall/cni.hpp"
#include "slipway/cluster/network/hub.hpp"
#include "slipway/cluster/node/runtime_config.hpp"
#include "slipway/cluster/node/server_pods.hpp"
#include "slipway/cluster/state/keys.hpp"
#include "slipway/cluster/state/node_layout.hpp"
#include "slipway/document/read/document.hpp"
#include "slipway/document/write/yaml_writer.hpp"

namespace slipway::cluster {
namespace {

/// A kubelet that is to measure a disk does not start unless it finds its device, as it would not on Btrfs or
/// ZFS.
bool can_measure_disk_of(const Path& directory) {
  struct statfs disk{};
  return statfs(directory.c_str(), &disk) == 0 &&
         (disk.f_type == EXT4_SUPER_MAGIC || disk.f_type == XFS_SUPER_MAGIC);
}

constexpr auto fixed_kubelet_settings = R"(apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
featureGates: {KubeletInUserNamespace: true}
healthzPort: 0
clusterDomain: cluster.local
resolvConf: /etc/resolv.conf
volumePluginDir: /var/lib/kubelet/volume-plugins
serializeImagePulls: false
registryPullQPS: 0
kubeAPIQPS: 1000
kubeAPIBurst: 1000
cgroupDriver: cgroupfs
podPidsLimit: 4096

# The kubelet has no firewall chains of its own, and the node shares its disk and memory with the host.
enforceNodeAllocatable: []
failSwapOn: false
makeIPTablesUtilChains: false
evictionHard: {memory.available: 0%, nodefs.available: 0%, nodefs.inodesFree: 0%, imagefs.available: 0%}
imageGCHighThresholdPercent: 100
)";

sandbox::InnerCommand configure_kubelet(const SandboxSetup& setup, const Directory& directory,
                                        const Record& record, const NodeRecord& node) {
  const auto& network = record.data_plane->network;
  const auto addresses = to_strings(network.addresses_of(node.slot));
  auto hosts = addresses;
  hosts.push_back(node.name);
  const auto credential = issue_certificate(directory, {.common_name = "kubelet", .hosts = hosts});
  const auto authority =
      setup.write(key_files::authority, read_file(directory.path() / key_files::authority));
  JsonArray taints;
  for (const auto& each : node.taints) taints.emplace_back(parse_taint(each));

  auto settings = document::read_values(fixed_kubelet_settings, "built-in settings").at(0).as_object();
  settings.insert({{"address", addresses.front()},
                   {"tlsCertFile", setup.write("kubelet.crt", credential.certificate_pem)},
                   {"tlsPrivateKeyFile", setup.write("kubelet.key", credential.key_pem)},
                   {"authentication", JsonObject{{"x509", JsonObject{{"clientCAFile", authority}}}}},
                   {"containerRuntimeEndpoint", fmt::format("unix://{}", node_layout::runtime_socket)},
                   {"clusterDNS", to_json_array(std::array{network.dns_service().to_string()})},
                   {"registerWithTaints", taints},
                   {"oomScoreAdj", own_oom_score()},
                   {"cgroupsPerQOS", !setup.layout.cgroup.empty()},
                   {"localStorageCapacityIsolation", can_measure_disk_of(directory.path())}});
  if (record.data_plane->system.server_pods) settings["staticPodPath"] = static_pod_directory();
  lay_over(settings, node.kubelet);
  const auto kubeconfig = inner_kubeconfig(directory, "system:node:" + node.name, {"system:nodes"});
  auto command = tool_command(
      {"kubelet", "--config", setup.write("kubelet.yaml", document::to_yaml(settings)), "--kubeconfig",
       setup.write("kubelet.kubeconfig", kubeconfig), "--node-ip", join(addresses, ",")});
  if (!record.feature_gates.empty()) command.arguments.push_back("--feature-gates=" + record.feature_gates);
  command.arguments.insert(command.arguments.end(), node.kubelet_args.begin(), node.kubelet_args.end());
  return command;
}

sandbox::InnerCommand configure_containerd(const SandboxSetup& setup, const Record& record) {
  const auto settings =
      containerd_config(record.component("containerd").version, !setup.layout.cgroup.empty());
  auto command = tool_command({"containerd", "--config", setup.write("containerd.toml", settings)});
  for (const auto* name : {"HTTPS_PROXY", "HTTP_PROXY", "https_proxy", "http_proxy"}) {
    if (const auto value = env(name)) command.environment[name] = *value;
  }
  const auto exceptions = env("NO_PROXY").value_or(env("no_proxy").value_or(""));
  command.environment["NO_PROXY"] =
      fmt::format("{},{}", address_of(HubAddress::registry).to_string(), exceptions);
  if (const auto file = chosen_authorities())
    command.environment["SSL_CERT_FILE"] = setup.write("authorities.pem", read_file(*file));
  return command;
}

/// A file that is shown stays when the cache is deleted, but a directory is emptied.
Path directory_with_runc(const SandboxDirectory& node, const Record& record) {
  auto own = canonical(node.path) / "runc";
  remove_tree(own);
  make_private_directories(own);
  copy_path(record.component("runc").path, own / "runc");
  write_file(own / runc_without_cgroups, runc_without_cgroups_script());
  for (const auto& each : {own, own / "runc", own / runc_without_cgroups}) chmod(each.c_str(), 0755);
  return own;
}

}  // namespace

std::span<const std::string_view> node_programs() {
  static constexpr std::array<std::string_view, 11> names{"kube-controller-manager",
                                                          "kube-scheduler",
                                                          "kubelet",
                                                          "kube-proxy",
                                                          "containerd",
                                                          "runc",
                                                          "cni-plugins",
                                                          "coredns",
                                                          "registry",
                                                          "nft",
                                                          "catatonit"};
  return names;
}

NodeConfiguration configure_node(const Directory& directory, const Record& record, const NodeRecord& node,
                                 const sandbox::IdMap& ids, const Path& cgroup, const Deadline& deadline) {
  SandboxSetup setup{directory.node(node.slot), ids, node.name};
  auto& layout = setup.layout;
  layout.cgroup = cgroup;
  layout.sysctls = router_sysctls(record);
  layout.sysctls["net/ipv4/conf/all/route_localnet"] = "1";  // for host ports; see `firewall_base`
  for (const auto* mounts : {&record.data_plane->mounts, &node.mounts}) {
    for (const auto& each : *mounts) layout.shares[each.node] = {each.host, each.read_only};
  }
  setup.write(
      "machine-id",
      sha256_hex(read_file(directory.path() / key_files::authority) + node.name).substr(0, 32) + "\n");
  layout.shown.insert({{node_layout::runc_directory, directory_with_runc(setup.directory, record)},
                       {node_layout::image_routes, canonical(directory.image_routes())},
                       {"/etc/machine-id", canonical(setup.directory.configuration()) / "machine-id"}});
  for (const auto* name : {"containerd", "runc", "cni-plugins", "kubelet", "kube-proxy", "nft"})
    setup.show(record.component(name), deadline);
  const auto& system = record.data_plane->system;
  if (!system.dns_search.empty()) {
    setup.write("resolv.conf",
                fmt::format("nameserver {}\nsearch {}\n", address_of(HubAddress::resolver).to_string(),
                            join(system.dns_search, " ")));
  }
  if (system.server_pods) equip_for_server_pods(setup, directory, record, node, deadline);
  const auto pod_ranges = record.data_plane->network.pod_ranges_of(node.slot);
  configure_cni(setup, pod_ranges);
  return {setup,
          {{"containerd", configure_containerd(setup, record)},
           {"kubelet", configure_kubelet(setup, directory, record, node)},
           {"kube-proxy", configure_proxy(setup, directory, record, pod_ranges)}}};
}

}  // namespace slipway::cluster
