#include "slipway/cli/kind/config/config.hpp"

#include <fmt/core.h>

#include "slipway/base/system_error.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/cli/kind/config/cluster_patch.hpp"
#include "slipway/cli/kind/config/containerd.hpp"
#include "slipway/cli/kind/config/kubeadm.hpp"
#include "slipway/cluster/resolution.hpp"
#include "slipway/cluster/state/directory.hpp"
#include "slipway/cluster/state/system.hpp"
#include "slipway/components/version.hpp"
#include "slipway/net/socket/sockets.hpp"
#include "slipway/oci/reference.hpp"
#include "slipway/testkit/schema.hpp"

namespace slipway::cli {
namespace {

constexpr auto kind_api_version = "kind.x-k8s.io/v1alpha4";
constexpr auto control_plane_role = "node-role.kubernetes.io/control-plane";

constexpr auto kind_schema = R"({
  "type": "object", "additionalProperties": false, "required": ["kind", "apiVersion"],
  "properties": {
    "kind": {"enum": ["cluster"]}, "apiVersion": {"enum": ["kind.x-k8s.io/v1alpha4"]}, "name": {"$ref": "#/$defs/scalar"},
    "nodes": {"type": "array", "items": {"$ref": "#/$defs/node"}},
    "networking": {"type": "object", "additionalProperties": false, "properties": {
      "ipFamily": {"enum": ["ipv4", "ipv6", "dual"]}, "apiServerAddress": {"type": "string"}, "apiServerPort": {"type": "number"},
      "podSubnet": {"type": "string"}, "serviceSubnet": {"type": "string"}, "disableDefaultCNI": {"type": "boolean"},
      "kubeProxyMode": {"enum": ["iptables", "ipvs", "nftables", "none"]}, "dnsSearch": {"$ref": "#/$defs/texts"}}},
    "featureGates": {"type": "object", "additionalProperties": {"type": "boolean"}},
    "runtimeConfig": {"type": "object", "additionalProperties": {"$ref": "#/$defs/scalar"}},
    "kubeadmConfigPatches": {"$ref": "#/$defs/texts"}, "kubeadmConfigPatchesJSON6902": {"$ref": "#/$defs/operations"},
    "containerdConfigPatches": {"$ref": "#/$defs/texts"}, "containerdConfigPatchesJSON6902": {"$ref": "#/$defs/texts"}},
  "$defs": {
    "scalar": {"type": ["string", "number", "boolean"]},
    "texts": {"type": "array", "items": {"type": "string"}},
    "operations": {"type": "array", "items": {"type": "object", "additionalProperties": false, "required": ["kind", "patch"],
      "properties": {"group": {"type": "string"}, "version": {"type": "string"}, "kind": {"type": "string"}, "patch": {"type": "string"}}}},
    "node": {"type": "object", "additionalProperties": false, "properties": {
      "role": {"enum": ["control-plane", "worker"]}, "image": {"type": "string"},
      "labels": {"type": "object", "additionalProperties": {"$ref": "#/$defs/scalar"}},
      "extraMounts": {"type": "array", "items": {"type": "object", "additionalProperties": false, "required": ["hostPath", "containerPath"],
        "properties": {"hostPath": {"type": "string"}, "containerPath": {"type": "string"}, "readOnly": {"type": "boolean"},
          "selinuxRelabel": {"type": "boolean"}, "propagation": {"enum": ["none", "hosttocontainer", "bidirectional"]}}}},
      "extraPortMappings": {"type": "array", "items": {"type": "object", "additionalProperties": false, "required": ["containerPort"],
        "properties": {"containerPort": {"type": "number"}, "hostPort": {"type": "number"}, "listenAddress": {"type": "string"},
          "protocol": {"enum": ["tcp", "udp", "sctp"]}}}},
      "kubeadmConfigPatches": {"$ref": "#/$defs/texts"}, "kubeadmConfigPatchesJSON6902": {"$ref": "#/$defs/operations"}}}}
})";

document::Document kind_document(const std::string& bytes, const std::string& file, bool as_text) {
  std::optional<document::Document> found;
  document::read_documents(bytes, file, {.scalars_as_text = as_text}, [&](const document::Node& root) {
    if (found) {
      throw document::error_at(root.location(), "a second document begins here",
                               "kind reads only one; put patches under kubeadmConfigPatches");
    }
    found.emplace(root);
  });
  if (!found) {
    throw Error{file + " is empty",
                fmt::format("begin it with: {{kind: Cluster, apiVersion: {}}}", kind_api_version)};
  }
  return *found;
}

/// Zero for one that is left to chance, which kind also writes as -1.
int port_in(const Setting& setting) {
  const auto number = setting.is_set() ? parse_integer(setting.text()) : 0;
  if (!number || *number < -1 || *number > UINT16_MAX)
    throw Error{setting.text() + " is not a port", "give one from 1 to 65535"};
  return std::max(static_cast<int>(*number), 0);
}

class KindReader {
 public:
  KindReader(const Setting& root, const KindConfig::Overrides& overrides)
      : root_{root}, overrides_{overrides} {}

  KindConfig read() {
    name_ = overrides_.name.empty() ? root_["name"].text() : overrides_.name;
    if (name_.empty()) name_ = "kind";
    remarks_.attempt(root_["name"], [&] { check_kind_name(name_); });
    remarks_.conclude();
    options_.system = {.server_pods = true, .late_binding = true};
    options_.kubernetes_version = overrides_.version;
    read_networking(root_["networking"]);
    read_gates();
    for (const auto& patch : root_["containerdConfigPatches"].elements())
      read_containerd_patch(patch, options_.system, remarks_);
    for (const auto& patch : root_["containerdConfigPatchesJSON6902"].elements()) {
      remarks_.refuse(patch, "of containerd's settings, Slipway has only a registry's mirrors",
                      "list those under containerdConfigPatches");
    }
    patches_.add(root_, std::nullopt);
    read_nodes();
    if (first_) {
      patches_.apply_to(options_, *first_,
                        overrides_.is_named ? cluster::Directory::named(name_).path() : Path{});
    }
    auto notes = remarks_.conclude();
    // The control plane's pods go to the first node.
    std::rotate(options_.nodes.begin(),
                options_.nodes.begin() + static_cast<std::ptrdiff_t>(first_.value_or(0)),
                options_.nodes.begin() + static_cast<std::ptrdiff_t>(first_.value_or(0)) + 1);
    return {name_, options_, std::move(notes)};
  }

 private:
  /// Does `work` if the setting is there, and refuses the setting if that throws.
  void take(const Setting& setting, const std::function<void(const Setting&)>& work) {
    if (setting.is_set()) remarks_.attempt(setting, [&] { work(setting); });
  }

  void read_networking(const Setting& networking) {
    take(networking["ipFamily"], [&](const Setting& family) {
      options_.ip_family = cluster::parse_ip_family(to_lower(family.text()));
    });
    for (const auto& [key, range] :
         {std::pair{"podSubnet", &options_.pod_range}, {"serviceSubnet", &options_.service_range}}) {
      take(networking[key], [this, range = range](const Setting& subnet) {
        *range = subnet.text();
        cluster::Network::choose(options_);
      });
    }
    take(networking["apiServerPort"], [&](const Setting& port) { options_.api.port = port_in(port); });
    take(networking["apiServerAddress"], [&](const Setting& address) {
      options_.api.address = address.text();
      cluster::check_api_endpoint(options_.api);
    });
    take(networking["dnsSearch"], [&](const Setting& domains) {
      options_.system.dns_search = strings_at(domains.node.value(), {});
      cluster::check_system_options(options_.system);
    });
    read_proxy_mode(networking["kubeProxyMode"], remarks_);
    if (const auto cni = networking["disableDefaultCNI"]; cni.is_true()) {
      remarks_.refuse(cni, "a node runs Slipway's own network plugin, and no other",
                      "leave it out; NetworkPolicy is enforced without another plugin");
    }
  }

  void read_gates() {
    for (const auto& [name, value] : root_["featureGates"].members())
      options_.feature_gates.push_back(fmt::format("{}={}", name, value.is_true()));
    std::vector<std::string> groups;
    for (const auto& [name, value] : root_["runtimeConfig"].members())
      groups.push_back(name + "=" + value.text());
    if (!groups.empty()) options_.apiserver_args.push_back("--runtime-config=" + join(groups, ","));
  }

  void read_nodes() {
    auto listed = root_["nodes"].elements();
    if (listed.empty()) listed.push_back(root_["nodes"]);
    std::map<std::string, int> counts;
    for (const auto& each : listed) {
      const std::string role = to_lower(each["role"].text()) == "worker" ? "worker" : "control-plane";
      const int number = ++counts[role];
      cluster::NodeOptions node{
          .name = fmt::format("{}-{}{}", name_, role, number == 1 ? "" : std::to_string(number))};
      if (role == "control-plane") give_role(node, each, listed.size());
      read_node(each, node);
      patches_.add(each, options_.nodes.size());
      options_.nodes.push_back(std::move(node));
    }
    if (!first_) remarks_.refuse(root_["nodes"], "none has the role control-plane", "add one that has");
  }

  void give_role(cluster::NodeOptions& node, const Setting& setting, std::size_t all_nodes) {
    if (first_) {
      remarks_.note(
          setting.node.location(),
          node.name +
              " is a node with the role control-plane, but the cluster has one API server and one etcd");
    }
    if (!first_) first_ = options_.nodes.size();
    node.labels[control_plane_role] = "";
    if (all_nodes == 1) return;
    node.labels["node.kubernetes.io/exclude-from-external-load-balancers"] = "";
    node.taints.push_back(std::string{control_plane_role} + ":NoSchedule");
  }

  void read_node(const Setting& setting, cluster::NodeOptions& node) {
    take(setting["image"], [&](const Setting& image) { read_image(image); });
    take(setting["labels"], [&](const Setting& labels) {
      for (const auto& [key, value] : labels.members()) node.labels[key] = value.text();
      cluster::check_node_options({.labels = node.labels});
    });
    for (const auto& each : setting["extraMounts"].elements())
      take(each, [&](const Setting& mount) { node.mounts.push_back(read_mount(mount)); });
    for (const auto& each : setting["extraPortMappings"].elements())
      take(each, [&](const Setting& port) { node.ports.push_back(read_port(port)); });
  }

  void read_image(const Setting& image) {
    if (!overrides_.version.empty() || image.text().empty()) return;
    const auto version = version_of_node_image(image.text());
    if (!is_one_of(options_.kubernetes_version, {"", version})) {
      throw Error{"all nodes run one version of Kubernetes, and another has " + options_.kubernetes_version,
                  "give them the same image"};
    }
    options_.kubernetes_version = version;
    if (!contains(image.text(), "kindest/node")) {
      remarks_.note(image.node.location(),
                    fmt::format("nodes come from no image, so of {} only the version counts", image.text()));
    }
  }

  cluster::Mount read_mount(const Setting& setting) {
    cluster::Mount mount{setting["hostPath"].text(), setting["containerPath"].text(),
                         setting["readOnly"].is_true()};
    const auto lies_in = [&](std::string_view directory) {
      return (mount.node / "").lexically_normal().string().starts_with(directory);
    };
    if (lies_in("/var/local-path-provisioner/")) {
      throw Error{"claims' volumes are not kept there",
                  "to keep data on the host, mount it elsewhere and give a PersistentVolume that hostPath"};
    }
    if (lies_in("/etc/containerd/certs.d/")) {
      throw Error{"Slipway writes that directory itself",
                  "list a registry's mirrors under containerdConfigPatches"};
    }
    cluster::check_mount(mount);
    if (setting["selinuxRelabel"].is_true())
      remarks_.has_no_effect(setting["selinuxRelabel"], "a node has no SELinux label of its own");
    if (const auto propagation = setting["propagation"]; to_lower(propagation.text()) == "hosttocontainer") {
      remarks_.note(propagation.node.location(),
                    fmt::format("a node sees the files of {}, but not what the host mounts there later",
                                mount.host.string()));
    } else if (to_lower(propagation.text()) == "bidirectional") {
      remarks_.refuse(propagation, "what a node mounts cannot reach the host", "leave it out");
    }
    return mount;
  }

  cluster::PublishedPort read_port(const Setting& setting) {
    const auto protocol = to_lower(setting["protocol"].text());
    if (protocol == "sctp") throw Error{"only TCP and UDP can be published", "leave it out"};
    cluster::PublishedPort port{setting["listenAddress"].text(), port_in(setting["hostPort"]),
                                port_in(setting["containerPort"]),
                                protocol == "udp" ? cluster::Protocol::udp : cluster::Protocol::tcp};
    if (port.address.empty()) port.address = options_.ip_family == cluster::IpFamily::ipv6 ? "::" : "0.0.0.0";
    if (port.host_port == 0) {
      port.host_port = free_ports_.emplace_back(net::reserve_port()).number;
      remarks_.note(setting.node.location(),
                    fmt::format("the host's port for {} is {}", port.node_port, port.host_port));
    }
    cluster::check_node_options({.ports = {port}});
    return port;
  }

  const Setting& root_;
  const KindConfig::Overrides& overrides_;
  Remarks remarks_;
  KubeadmPatches patches_{remarks_};
  std::string name_;
  cluster::Options options_;
  /// The index of the first control-plane node.
  std::optional<std::size_t> first_;
  std::vector<net::ReservedPort> free_ports_;
};

}  // namespace

KindConfig KindConfig::read(const std::string& bytes, const std::string& file, const Overrides& overrides) {
  testkit::check_against_schema(kind_document(bytes, file, false).root(), kind_schema);
  // kind reads "1.30" and "yes" as text where it expects text.
  const auto written = kind_document(bytes, file, true);
  return KindReader{{written.root(), ""}, overrides}.read();
}

KindConfig KindConfig::usual(const Overrides& overrides) {
  return read(fmt::format("kind: Cluster\napiVersion: {}", kind_api_version), "kind's defaults", overrides);
}

bool KindConfig::is_in(const std::string& bytes) {
  bool found = false;
  document::read_documents(bytes, {}, {.on_error = [](const Error&) {}}, [&](const document::Node& root) {
    found = found || text_at(root.value(), {"apiVersion"}).starts_with("kind.");
  });
  return found;
}

void KindConfig::prepare(const Progress& progress) const {
  for (const auto& note : notes) progress.notice(note);
  for (const auto& node : options.nodes) {
    for (const auto& mount : node.mounts) {
      if (path_exists(mount.host)) continue;
      std::error_code problem;
      create_directories(mount.host, problem);
      if (problem) throw_system_error("cannot make " + mount.host.string() + " to mount it", problem.value());
      progress.notice(fmt::format("made the directory {} to mount it", mount.host.string()));
    }
  }
}

std::string version_of_node_image(const std::string& image) {
  const auto version = components::Version::find_in(oci::Reference::parse(image).tag);
  if (!version) {
    throw Error{
        fmt::format("the tag of {} names no version of Kubernetes, and nodes come from no image", image),
        "write it like kindest/node:v1.34.3"};
  }
  return components::checked_kubernetes_version(version->to_string());
}

void check_kind_name(const std::string& name) {
  constexpr std::size_t longest = 49;  // with "-control-plane", a host's name
  if (consists_of(name, "abcdefghijklmnopqrstuvwxyz0123456789.-") && name.size() <= longest &&
      cluster::is_allowed_name(name))
    return;
  throw Error{fmt::format("\"{}\" is not a valid cluster name", name),
              R"(use up to 49 lower-case letters, digits, "-" and ".", and start with a letter or digit)"};
}

}  // namespace slipway::cli
