#include "slipway/cluster/state/node_record.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "slipway/base/error.hpp"
#include "slipway/base/fs/files.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/cluster/state/node_layout.hpp"
#include "slipway/kube/syntax.hpp"

namespace slipway::cluster {
namespace {

std::string usual_node_name(int slot) {
  return slot == 0 ? "slipway" : fmt::format("slipway-{}", slot + 1);
}

bool is_within(const Path& path, const Path& directory) {
  return (path / "").string().starts_with((directory / "").string());
}

void check_kubelet_flag(const std::string& flag) {
  const auto name = cut(flag, "=").before;
  if (!name.starts_with("--") || contains(name, " "))
    throw Error{fmt::format("\"{}\" is not a kubelet flag", flag), "write it like --name=value"};
  if (is_one_of(name.substr(2),
                {"address", "bootstrap-kubeconfig", "cgroup-driver", "cgroup-root", "cgroups-per-qos",
                 "client-ca-file", "cloud-provider", "config", "container-runtime-endpoint",
                 "hostname-override", "kubeconfig", "node-ip", "register-node", "register-with-taints",
                 "root-dir", "tls-cert-file", "tls-private-key-file"})) {
    throw Error{fmt::format("Slipway needs to set the kubelet's {} itself", name), "leave that flag out"};
  }
}

void check_kubelet_settings(const JsonObject& settings) {
  for (const auto& member : settings) {
    if (!is_one_of(member.key(), {"address", "authentication", "cgroupDriver", "cgroupRoot", "cgroupsPerQOS",
                                  "containerRuntimeEndpoint", "registerNode", "registerWithTaints",
                                  "tlsCertFile", "tlsPrivateKeyFile"}))
      continue;
    throw Error{fmt::format("Slipway needs to set the kubelet's {} itself", std::string_view{member.key()}),
                "leave that setting out"};
  }
}

}  // namespace

Error no_such_node(const std::string& name, const std::vector<NodeRecord>& nodes) {
  std::vector<std::string> names;
  names.reserve(nodes.size());
  for (const auto& each : nodes) names.push_back(each.name);
  return Error{fmt::format("there is no node named \"{}\"", name), "there are: " + join(names, ", ")};
}

JsonObject parse_taint(std::string_view text) {
  const auto parts = cut(text, ":");
  const auto pair = cut(parts.before, "=");
  if (!kube::is_label_key(pair.before) || !kube::is_label_value(pair.after) ||
      !is_one_of(parts.after, {"NoSchedule", "PreferNoSchedule", "NoExecute"})) {
    throw Error{fmt::format("\"{}\" is not a taint", text),
                "write it like gpu=true:NoSchedule; the other effects are PreferNoSchedule and NoExecute"};
  }
  return {{"key", pair.before}, {"value", pair.after}, {"effect", parts.after}};
}

void check_mount(const Mount& mount) {
  const auto target = mount.node.lexically_normal();
  if (mount.host.empty() || !target.is_absolute()) {
    throw Error{fmt::format("cannot mount \"{}\" at \"{}\"", mount.host.string(), mount.node.string()),
                "give a path of the host, and an absolute one in the node"};
  }
  const auto refuse = [&](const Path& own) {
    throw Error{
        fmt::format("a mount at {} would be in the way of the node's own {}", target.string(), own.string()),
        "choose another path in the node, such as /mnt/data"};
  };
  for (const Path own : {"/proc", "/sys", "/run/slipway", "/run/containerd", "/etc/slipway",
                         "/var/lib/containerd", "/var/lib/kubelet/pods", node_layout::image_routes}) {
    if (is_within(target, own) || is_within(own, target)) refuse(own);
  }
  if (target == "/var/lib/kubelet/config.json") return;  // the kubelet only reads these credentials
  // The node deletes files there.
  for (const Path own : {"/var/lib/kubelet", "/var/log/pods", "/var/log/containers", node_layout::volumes}) {
    if ((is_within(target, own) && !mount.read_only) || is_within(own, target)) refuse(own);
  }
}

void check_node_options(const NodeOptions& options) {
  // It is also a label's value.
  constexpr std::size_t longest_name = 63;
  if (!options.name.empty() &&
      (!kube::is_dns_subdomain(options.name) || options.name.size() > longest_name)) {
    throw Error{fmt::format("\"{}\" cannot be a node's name", options.name),
                R"(use up to 63 lower-case letters, digits, "-" and ".")"};
  }
  for (const auto& [key, value] : options.labels) {
    if (!kube::is_label_key(key) || !kube::is_label_value(value)) {
      throw Error{fmt::format("\"{}={}\" is not a label", key, value),
                  "write it like topology.kubernetes.io/zone=a"};
    }
    if (key == "kubernetes.io/hostname")
      throw Error{"the label " + key + " is the node's name", "set that in its place"};
  }
  for (const auto& taint : options.taints) parse_taint(taint);
  check_kubelet_settings(options.kubelet);
  std::ranges::for_each(options.kubelet_args, check_kubelet_flag);
  std::ranges::for_each(options.mounts, check_mount);
  for (const auto& port : options.ports) PublishedPort::parse(port.to_string());
}

std::vector<Mount> resolved_mounts(std::vector<Mount> mounts) {
  for (auto& mount : mounts) {
    if (!path_exists(mount.host)) {
      throw Error{fmt::format("cannot mount {}: it does not exist", mount.host.string()),
                  "make it, or check the path"};
    }
    mount.host = absolute(mount.host);
    mount.node = (mount.node / "").lexically_normal().parent_path();
    if (std::ranges::count(mounts, mount.node, &Mount::node) > 1)
      throw Error{"two mounts are at " + mount.node.string(), "leave one out"};
  }
  return mounts;
}

NodeRecord NodeRecord::beside(std::span<const NodeRecord> others, NodeOptions options, int capacity) {
  check_node_options(options);
  const auto is_taken = [&](const std::string& name) {
    return std::ranges::count(others, name, &NodeRecord::name) > 0;
  };
  if (is_taken(options.name)) throw Error{fmt::format("there is already a node named \"{}\"", options.name)};
  NodeRecord node{std::move(options)};
  while (std::ranges::count(others, node.slot, &NodeRecord::slot) > 0) ++node.slot;
  if (node.slot >= capacity) {
    throw Error{fmt::format("this cluster has room for {}", count_of(capacity, "node")),
                "each takes a /24 of the pod range, or a /64, and there can be 64 at most"};
  }
  for (int number = node.slot; node.name.empty(); ++number) {
    if (!is_taken(usual_node_name(number))) node.name = usual_node_name(number);
  }
  node.mounts = resolved_mounts(std::move(node.mounts));
  return node;
}

std::string NodeRecord::server_name(std::string_view program) const {
  return slot == 0 ? std::string{program} : fmt::format("{}@{}", program, name);
}

JsonObject NodeRecord::to_json() const {
  auto json = node_options_to_json(*this);
  json["slot"] = slot;
  return json;
}

NodeRecord NodeRecord::from(const Fields& fields) {
  NodeRecord node{node_options_from(fields), static_cast<int>(fields.count("slot", UINT8_MAX))};
  check_node_options(node);
  return node;
}

JsonObject node_options_to_json(const NodeOptions& options) {
  JsonArray ports;
  for (const auto& each : options.ports) ports.emplace_back(each.to_string());
  return {{"name", options.name},
          {"labels", to_json_object(options.labels)},
          {"taints", to_json_array(options.taints)},
          {"kubelet", options.kubelet},
          {"mounts", mounts_to_json(options.mounts)},
          {"ports", ports},
          {"kubeletFlags", to_json_array(options.kubelet_args)}};
}

NodeOptions node_options_from(const Fields& fields) {
  fields.object("kubelet");
  NodeOptions options{fields.text("name"), fields.text_map("labels"), fields.texts("taints"),
                      fields.value("kubelet").get_object(), mounts_in(fields)};
  for (const auto& each : fields.texts("ports")) options.ports.push_back(PublishedPort::parse(each));
  options.kubelet_args = fields.texts("kubeletFlags");
  return options;
}

JsonArray mounts_to_json(const std::vector<Mount>& mounts) {
  JsonArray list;
  for (const auto& each : mounts) {
    list.emplace_back(
        JsonObject{{"host", each.host.string()}, {"node", each.node.string()}, {"readOnly", each.read_only}});
  }
  return list;
}

std::vector<Mount> mounts_in(const Fields& fields) {
  std::vector<Mount> mounts;
  for (const auto& each : fields.objects("mounts"))
    mounts.push_back({each.text("host"), each.text("node"), each.flag("readOnly")});
  return mounts;
}

JsonArray nodes_to_json(const std::vector<NodeRecord>& nodes) {
  JsonArray list;
  for (const auto& each : nodes) list.emplace_back(each.to_json());
  return list;
}

std::vector<NodeRecord> nodes_in(const Fields& fields) {
  std::vector<NodeRecord> nodes;
  for (const auto& each : fields.objects("nodes")) nodes.push_back(NodeRecord::from(each));
  if (nodes.empty()) throw Error{"its list of nodes is empty"};
  return nodes;
}

}  // namespace slipway::cluster
