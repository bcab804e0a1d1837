#include "slipway/cluster/node/config.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <array>

#include "slipway/base/crypto/digest.hpp"
#include "slipway/base/environment.hpp"
#include "slipway/base/text/text.hpp"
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

std::string containerd_config() {
  return fmt::format(
      R"(version = 2
disabled_plugins = [
  "io.containerd.internal.v1.opt",
  "io.containerd.snapshotter.v1.aufs",
  "io.containerd.snapshotter.v1.btrfs",
  "io.containerd.snapshotter.v1.devmapper",
  "io.containerd.snapshotter.v1.zfs",
]

[grpc]
address = "{socket}"

[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "{pause}"
stream_server_address = "127.0.0.1"
stream_server_port = "10010"
disable_cgroup = true
disable_apparmor = true
disable_hugetlb_controller = true
restrict_oom_score_adj = true
enable_unprivileged_ports = true
cni = {{ bin_dir = "{programs}", conf_dir = "{configuration}/cni" }}
registry = {{ config_path = "{configuration}/hosts" }}

[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"
# A keyring for each container would use up the user's quota of 200 keys. They share the node's.
options = {{ BinaryName = "{runc}/runc", NoNewKeyring = true }}
)",
      fmt::arg("runc", layout::runc_directory), fmt::arg("socket", layout::runtime_socket),
      fmt::arg("pause", layout::pause_image), fmt::arg("programs", layout::programs),
      fmt::arg("configuration", layout::configuration));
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

std::string kubelet_config(const NodeRecord& node) {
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

# The node has no cgroups and no firewall chains of its own, and shares its disk and memory with the host.
cgroupDriver: cgroupfs
cgroupsPerQOS: false
enforceNodeAllocatable: []
failSwapOn: false
makeIPTablesUtilChains: false
localStorageCapacityIsolation: false
evictionHard: {{memory.available: 0%, nodefs.available: 0%, nodefs.inodesFree: 0%, imagefs.available: 0%}}
imageGCHighThresholdPercent: 100
)",
                     fmt::arg("address", node.address), fmt::arg("configuration", layout::configuration),
                     fmt::arg("oom_score", own_oom_score()), fmt::arg("certificate", key_files::kubelet),
                     fmt::arg("key", key_files::kubelet_key), fmt::arg("authority", key_files::authority),
                     fmt::arg("socket", layout::runtime_socket));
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
  for (const auto& each : {own, own / "runc"}) chmod(each.c_str(), 0755);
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
                               const sandbox::IdMap& ids, const Deadline& deadline) {
  const auto write = [&](const Path& file, std::string_view content) {
    write_setting(directory, file, content, ids);
  };
  const auto admin = admin_connection(directory, record);
  write("kubeconfig", kube::format_kubeconfig(admin, node.name));
  for (const auto file : {key_files::authority, key_files::kubelet, key_files::kubelet_key}) {
    write(file, read_file(directory.path() / file));
  }
  write("containerd.toml", containerd_config());
  write("cni/10-slipway.conflist", cni_config(node));
  write("registry.yaml", registry_config(record));
  write("kubelet.yaml", kubelet_config(node));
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
  if (program == "registry") return tool_command({program, "serve", inside("registry.yaml")});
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
