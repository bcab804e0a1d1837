#include "slipway/cli/kind/config/node_patch.hpp"

#include <fmt/core.h>

#include "slipway/base/text/text.hpp"
#include "slipway/cli/kind/config/kubelet_fields.hpp"
#include "slipway/cluster/resolution.hpp"

namespace slipway::cli {
namespace {

void check_node(cluster::NodeOptions node) {
  cluster::check_options({.nodes = {std::move(node)}});
}

void refuse_if_misspelt(const std::string& field) {
  const auto pieces = split(kubelet_fields, ' ');
  const std::vector<std::string> known{pieces.begin(), pieces.end()};
  const auto meant = std::ranges::count(known, field) > 0 ? std::nullopt : nearest(field, known);
  if (meant) throw Error{"a kubelet has no such setting", "did you mean " + *meant + "?"};
}

void add_taint(std::string taint, cluster::NodeOptions& node) {
  check_node({.taints = {taint}});
  node.taints.push_back(std::move(taint));
}

void read_kubelet_flag(const std::string& name, const Setting& value, cluster::NodeOptions& node,
                       Remarks& remarks) {
  const auto text = value.text();
  if (name == "node-labels") {
    for (const auto label : split(text, ',')) {
      const auto parts = cut(trim(label), "=");
      check_node({.labels = {{std::string{parts.before}, std::string{parts.after}}}});
      node.labels[std::string{parts.before}] = parts.after;
    }
  } else if (name == "register-with-taints") {
    for (const auto taint : split(text, ',')) add_taint(std::string{trim(taint)}, node);
  } else if (is_one_of(name, {"cgroup-driver", "cgroup-root"})) {
    remarks.has_no_effect(value, "a node has no systemd, and divides a cgroup of its own");
  } else {
    const auto flag = fmt::format("--{}={}", name, text);
    check_node({.kubelet_args = {flag}});
    std::erase_if(node.kubelet_args,
                  [&](const std::string& each) { return each.starts_with("--" + name + "="); });
    if (value.is_set()) node.kubelet_args.push_back(flag);
  }
}

void read_node_registration(const Setting& registration, cluster::NodeOptions& node, Remarks& remarks) {
  for (const auto& member : registration.members()) {
    const auto& key = member.first;
    const auto& value = member.second;
    remarks.attempt(value, [&] {
      if (key == "name") {
        check_node({.name = value.text()});
        node.name = value.text();
      } else if (key == "taints") {
        if (value.is_set()) node.taints.clear();
        for (const auto& each : value.elements()) {
          add_taint(fmt::format("{}={}:{}", each["key"].text(), each["value"].text(), each["effect"].text()),
                    node);
        }
      } else if (key == "kubeletExtraArgs") {
        for (const auto& flag : value.flags())
          remarks.attempt(flag.second, [&] { read_kubelet_flag(flag.first, flag.second, node, remarks); });
      } else if (is_one_of(key, {"ignorePreflightErrors", "imagePullPolicy", "imagePullSerial"}) ||
                 (key == "criSocket" && contains(value.text(), "containerd"))) {
        remarks.has_no_effect(value, "kubeadm does not run");
      } else {
        throw Error{"Slipway has no such setting", "leave it out"};
      }
    });
  }
}

}  // namespace

void read_registration(const Setting& patch, cluster::NodeOptions& node, Remarks& remarks) {
  for (const auto& [key, value] : patch.members()) {
    if (key == "nodeRegistration") {
      read_node_registration(value, node, remarks);
    } else if (is_one_of(key, {"discovery", "timeouts"}) ||
               (key == "skipPhases" && value.text() == R"(["preflight"])")) {
      remarks.has_no_effect(value, "kubeadm does not run");
    } else if (!is_one_of(key, {"apiVersion", "kind", "metadata"})) {
      remarks.refuse(value, "Slipway has no such setting", "leave it out");
    }
  }
}

void read_kubelet_settings(const Setting& patch, cluster::NodeOptions& node, Remarks& remarks) {
  for (const auto& member : patch.members()) {
    const auto& key = member.first;
    const auto& value = member.second;
    if (is_one_of(key, {"cgroupDriver", "cgroupRoot"})) {
      remarks.has_no_effect(value, "a node has no systemd, and divides a cgroup of its own");
    } else if (key == "serverTLSBootstrap") {
      remarks.has_no_effect(value, "a kubelet's certificate is from the cluster's CA already");
    } else if (!is_one_of(key, {"apiVersion", "kind", "metadata"})) {
      remarks.attempt(value, [&] {
        refuse_if_misspelt(key);
        const JsonObject setting{{key, value.node.value()}};
        check_node({.kubelet = setting});
        lay_over(node.kubelet, setting);
      });
    }
  }
}

}  // namespace slipway::cli
