#include "slipway/cluster/node/config.hpp"

#include <fmt/core.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include <array>

#include "slipway/base/crypto/digest.hpp"
#include "slipway/base/environment.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/cluster/node/runtime_config.hpp"
#include "slipway/cluster/state/keys.hpp"
#include "slipway/cluster/state/node_layout.hpp"
#include "slipway/kube/kubeconfig.hpp"
#include "slipway/oci/pack/host_program.hpp"

namespace slipway::cluster {
namespace {

namespace layout = node_layout;

std::string inside(std::string_view file) {
  return fmt::format("{}/{}", layout::configuration, file);
}

/// The directories stay ours, so nothing in the node can put a link where we will write.
void write_setting(const Directory& directory, const Path& file, std::string_view content,
                   const sandbox::IdMap& ids) {
  const auto path = directory.node_configuration() / file;
  make_private_directories(path.parent_path());
  chmod(path.parent_path().c_str(), 0755);
  write_file(path, content);
  ids.give_to_root(path);
}

/// With the bridge plugin, pods would reach Services only on a host that has loaded br_netfilter.
std::string cni_config(const NodeRecord& node) {
  return fmt::format(R"({{"cniVersion": "0.4.0", "name": "slipway", "plugins": [{{
  "type": "ptp",
  "ipam": {{"type": "host-local", "subnet": "{}", "routes": [{{"dst": "0.0.0.0/0"}}], "dataDir": "/run/cni"}}
}}]}}
)",
                     node.pod_range);
}

std::string registry_config(const Record& record) {
  return fmt::format(R"(version: 0.1
log: {{level: warn, accesslog: {{disabled: true}}}}
storage:
  filesystem: {{rootdirectory: {}}}
  delete: {{enabled: true}}
validation: {{disabled: true}}
http: {{addr: "{}:{}", relativeurls: true, secret: local}}
)",
                     layout::registry_storage, layout::registry_address, record.registry_port);
}

/// A server may not lower it, and would spend 200 ms trying.
std::string own_oom_score() {
  return std::string{trim(read_file("/proc/self/oom_score_adj"))};
}

/// A kubelet that is to measure a disk does not start unless it finds its device, as it would not on Btrfs or
/// ZFS.
bool can_measure_disk_of(const Path& directory) {
  struct statfs disk{};
  return statfs(directory.c_str(), &disk) == 0 &&
         (disk.f_type == EXT4_SUPER_MAGIC || disk.f_type == XFS_SUPER_MAGIC);
}

std::string kubelet_config(const NodeRecord& node, bool has_cgroups, bool measures_disk) {
  return fmt::format(R"(apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
featureGates: {{KubeletInUserNamespace: true}}
address: {address}
healthzPort: 0
tlsCertFile: {configuration}/{certificate}
tlsPrivateKeyFile: {configuration}/{key}
authentication: {{x509: {{clientCAFile: {configuration}/{authority}}}}}
containerRuntimeEndpoint: unix://{socket}
clusterDNS: [{address}]
clusterDomain: cluster.local
resolvConf: /etc/resolv.conf
volumePluginDir: /var/lib/kubelet/volume-plugins
serializeImagePulls: false
registryPullQPS: 0
kubeAPIQPS: 1000
kubeAPIBurst: 1000
oomScoreAdj: {oom_score}
cgroupDriver: cgroupfs
cgroupsPerQOS: {has_cgroups}
podPidsLimit: 4096
localStorageCapacityIsolation: {measures_disk}

# The node has no firewall chains of its own, and shares its disk and memory with the host.
enforceNodeAllocatable: []
failSwapOn: false
makeIPTablesUtilChains: false
evictionHard: {{memory.available: 0%, nodefs.available: 0%, nodefs.inodesFree: 0%, imagefs.available: 0%}}
imageGCHighThresholdPercent: 100
)",
                     fmt::arg("address", node.address), fmt::arg("configuration", layout::configuration),
                     fmt::arg("oom_score", own_oom_score()), fmt::arg("certificate", key_files::kubelet),
                     fmt::arg("key", key_files::kubelet_key), fmt::arg("authority", key_files::authority),
                     fmt::arg("socket", layout::runtime_socket), fmt::arg("has_cgroups", has_cgroups),
                     fmt::arg("measures_disk", measures_disk));
}

/// The zeros keep it from setting sysctls that belong to the host.
std::string proxy_config(const Record& record, const NodeRecord& node) {
  JsonObject gates;
  for (const auto gate : split(record.feature_gates, ','))
    gates[cut(gate, "=").before] = gate.ends_with("=true");
  if (record.component("kube-proxy").version < components::Version{1, 31}) gates["NFTablesProxyMode"] = true;
  return fmt::format(R"(apiVersion: kubeproxy.config.k8s.io/v1alpha1
kind: KubeProxyConfiguration
featureGates: {gates}
clientConnection: {{kubeconfig: {kubeconfig}}}
hostnameOverride: {name}
bindAddress: {address}
clusterCIDR: {pods}
oomScoreAdj: {oom_score}
mode: nftables
nftables: {{minSyncPeriod: 10ms}}
conntrack: {{maxPerCore: 0, tcpEstablishedTimeout: 0s, tcpCloseWaitTimeout: 0s}}
)",
                     fmt::arg("oom_score", own_oom_score()), fmt::arg("gates", to_json(gates)),
                     fmt::arg("kubeconfig", inside("kubeconfig")), fmt::arg("name", node.name),
                     fmt::arg("address", node.address), fmt::arg("pods", node.pod_range));
}

/// Those that the system's directories do not hold: they came with the component, or a copy on `PATH` has its
/// own. That one may look for them by their path or by their name, so they are shown under both.
void show_libraries(const components::Component& component, sandbox::Layout& view, const Deadline& deadline) {
  const Path by_name = components::spare_library_directory;
  if (component.is_from_store()) {
    if (component.libraries().empty()) return;
    for (const auto& file : list_directory(component.libraries())) {
      view.shown[by_name / file.filename()] = file;
    }
    return;
  }
  const auto linkage = oci::read_linkage(component.path, deadline).value_or(oci::Linkage{});
  for (const auto& [name, file] : linkage.libraries) {
    if (sandbox::is_system_path(file)) continue;
    view.shown[by_name / name] = file;
    view.shown[file.lexically_normal()] = file;
  }
}

void show_programs(const Record& record, sandbox::Layout& view, const Deadline& deadline) {
  for (const auto* name :
       {"containerd", "runc", "cni-plugins", "registry", "kubelet", "kube-proxy", "nft", "coredns"}) {
    const auto& component = record.component(name);
    const auto files = components::program_named(name).files();
    for (const auto& file : files) {
      view.shown[Path{layout::programs} / file] =
          file == files.front() ? component.path : component.path.parent_path() / file;
    }
    show_libraries(component, view, deadline);
  }
}

/// A file that is shown stays when the cache is deleted, but a directory is emptied.
Path directory_with_runc(const Directory& directory, const Record& record) {
  auto own = directory.node_directory() / "runc";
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

sandbox::Layout configure_node(const Directory& directory, const Record& record, const NodeRecord& node,
                               const sandbox::IdMap& ids, const Path& cgroup, const Deadline& deadline) {
  const auto write = [&](const Path& file, std::string_view content) {
    write_setting(directory, file, content, ids);
  };
  const auto admin = admin_connection(directory, record);
  write("kubeconfig", kube::format_kubeconfig(admin, node.name));
  for (const auto file : {key_files::authority, key_files::kubelet, key_files::kubelet_key}) {
    write(file, read_file(directory.path() / file));
  }
  write("containerd.toml", containerd_config(record.component("containerd").version, !cgroup.empty()));
  write("cni/10-slipway.conflist", cni_config(node));
  write("registry.yaml", registry_config(record));
  write("kubelet.yaml", kubelet_config(node, !cgroup.empty(), can_measure_disk_of(directory.path())));
  write("kube-proxy.yaml", proxy_config(record, node));
  write("resolv.conf", fmt::format("nameserver {}\n", layout::outbound_resolver));
  if (const auto file = chosen_authorities()) write("authorities.pem", read_file(*file));
  write("machine-id", sha256_hex(admin.ca_pem).substr(0, 32) + "\n");

  make_private_directories(directory.node_root());
  chmod(directory.node_root().c_str(), 0755);
  ids.give_to_root(directory.node_root());

  const auto configuration = directory.node_configuration();
  sandbox::Layout view{.root = directory.node_root(),
                       .shown = {{layout::configuration, configuration},
                                 {layout::runc_directory, directory_with_runc(directory, record)},
                                 {"/etc/resolv.conf", configuration / "resolv.conf"},
                                 {"/etc/machine-id", configuration / "machine-id"}},
                       .hostname = node.name,
                       .cgroup = cgroup,
                       .address = node.address,
                       .virtual_network = std::string{cut(layout::service_range, "/").before},
                       .reserved_ports = {record.port, record.registry_port}};
  show_programs(record, view, deadline);
  return view;
}

void configure_dns(const Directory& directory, const NodeRecord& node, bool outbound,
                   const sandbox::IdMap& ids) {
  const auto others = outbound ? fmt::format("forward . {}", layout::outbound_resolver)
                               : "template ANY ANY {\n    rcode NXDOMAIN\n  }";
  write_setting(directory, "Corefile",
                fmt::format(R"(cluster.local in-addr.arpa {{
  bind {address}
  errors
  kubernetes cluster.local in-addr.arpa {{
    kubeconfig {kubeconfig} {name}
    pods insecure
  }}
}}
. {{
  bind {address}
  errors
  {others}
}}
)",
                            fmt::arg("address", node.address), fmt::arg("kubeconfig", inside("kubeconfig")),
                            fmt::arg("name", node.name), fmt::arg("others", others)),
                ids);
}

sandbox::InnerCommand tool_command(std::vector<std::string> arguments) {
  return {std::move(arguments),
          {{"PATH", fmt::format("{}:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", layout::programs)},
           {"HOME", "/root"},
           {"LD_LIBRARY_PATH", std::string{components::spare_library_directory}}}};
}

sandbox::InnerCommand server_command(const std::string& program, const Record& record,
                                     const NodeRecord& node) {
  if (program == "registry") {
    auto command = tool_command({program, "serve", inside("registry.yaml")});
    command.environment["OTEL_TRACES_EXPORTER"] = "none";  // version 3 would send them to a port of the node
    return command;
  }
  if (program == "coredns") return tool_command({program, "-conf", inside("Corefile")});

  auto command =
      tool_command({program, "--config", inside(program + (program == "containerd" ? ".toml" : ".yaml"))});
  auto& [arguments, environment] = command;
  if (program == "kubelet") {
    arguments.insert(arguments.end(), {"--kubeconfig", inside("kubeconfig"), "--node-ip", node.address});
    if (!record.feature_gates.empty()) arguments.push_back("--feature-gates=" + record.feature_gates);
  }
  if (program == "containerd") {
    for (const auto* name :
         {"HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY", "https_proxy", "http_proxy", "no_proxy"}) {
      if (const auto value = env(name)) environment[name] = *value;
    }
    if (chosen_authorities()) environment["SSL_CERT_FILE"] = inside("authorities.pem");
  }
  return command;
}

}  // namespace slipway::cluster
