#include "slipway/cluster/network/firewall/firewall.hpp"

#include <fmt/core.h>

#include "slipway/base/backoff.hpp"
#include "slipway/base/parallel.hpp"
#include "slipway/kube/object.hpp"

namespace slipway::cluster {
namespace {

using namespace std::chrono_literals;

const kube::Resource network_policies{"networking.k8s.io", "v1", "NetworkPolicy", "networkpolicies", true};

/// CoreDNS is no pod, but policies name it as the one that it is elsewhere.
Endpoint dns_endpoint(const Network& network) {
  return {.namespace_name = "kube-system",
          .addresses = {address_of(HubAddress::dns, network.primary())},
          .labels = {{"k8s-app", "kube-dns"}},
          .ports = {JsonObject{{"name", "dns"}, {"protocol", "UDP"}, {"containerPort", 53}},
                    JsonObject{{"name", "dns-tcp"}, {"protocol", "TCP"}, {"containerPort", 53}}}};
}

StringMap labels_of(const Json& object) {
  return string_map_at(object, {"metadata", "labels"});
}

std::vector<Json> ports_of(const Json& pod) {
  std::vector<Json> ports;
  for (const auto* list : {"containers", "initContainers"}) {
    for (const auto& container : items_at(pod, {"spec", list}))
      std::ranges::copy(items_at(container, {"ports"}), std::back_inserter(ports));
  }
  return ports;
}

}  // namespace

PodFirewall::PodFirewall(kube::Client& client, const Network& network, Progress progress)
    : client_{client},
      dns_{dns_endpoint(network)},
      base_rules_{firewall_base(network.service_ranges)},
      progress_{std::move(progress)},
      workers_{1, [this](const std::string&, const std::stop_token& stop) {
                 enforce({}, Deadline{10min, stop});
               }} {}

void PodFirewall::follow() {
  watch({.resource = network_policies}, &PodFirewall::note_policy, [this] { policies_.clear(); });
  watch({.resource = kube::builtin::namespaces(), .metadata_only = true}, &PodFirewall::note_namespace,
        [] {});
  watch({.resource = kube::builtin::pods(), .metadata_only = true}, &PodFirewall::note_pod, [] {});
}

void PodFirewall::watch(kube::Collection collection, void (PodFirewall::*note)(const Json&, bool),
                        std::function<void()> forget_all) {
  const auto hear = [this, note, forget_all = std::move(forget_all)](const kube::WatchEvent& event) {
    const std::scoped_lock lock{mutex_};
    if (event.type == kube::WatchEvent::Type::listed) {
      forget_all();
      network_.reset();
    }
    for (const auto& object : event.objects)
      (this->*note)(object, event.type == kube::WatchEvent::Type::deleted);
    if (!network_) workers_.add({});
  };
  collection.quiet = true;
  collection.watch_length = 1h;
  followers_.emplace_back(client_, std::move(collection),
                          controller::Follower::Listener{
                              hear, [this](const Error& error) { progress_.warning(error.message()); }});
}

void PodFirewall::note_policy(const Json& policy, bool is_deleted) {
  policies_.erase(kube::uid_of(policy));
  if (!is_deleted) erase_at(policies_[kube::uid_of(policy)] = policy, {"metadata", "managedFields"});
  network_.reset();
}

void PodFirewall::note_namespace(const Json& object, bool is_deleted) {
  namespaces_.erase(kube::name_of(object));
  if (!is_deleted) namespaces_[kube::name_of(object)] = labels_of(object);
  network_.reset();
}

/// A pod that is deleted keeps its rules for as long as it has a network.
void PodFirewall::note_pod(const Json& pod, bool) {
  const auto uid = kube::uid_of(pod);
  for (auto& [id, known] : pods_) {
    if (known.uid != uid) continue;
    known.has_labels = true;
    if (std::exchange(known.endpoint.labels, labels_of(pod)) != labels_of(pod)) network_.reset();
  }
}

void PodFirewall::add_node(const std::string& name, std::shared_ptr<const ClusterSandbox> sandbox,
                           const Deadline& deadline) {
  sandbox->load_rules(base_rules_, deadline);
  const auto node = std::make_shared<Node>();
  node->name = name;
  node->sandbox = std::move(sandbox);
  const std::scoped_lock lock{mutex_};
  nodes_[name] = node;
}

void PodFirewall::remove_node(const std::string& name) {
  const std::scoped_lock lock{mutex_};
  nodes_.erase(name);
  std::erase_if(pods_, [&](const auto& each) { return each.second.endpoint.node == name; });
  network_.reset();
  workers_.add({});
}

void PodFirewall::attach(const std::string& sandbox_id, const Attachment& pod, const Deadline& deadline) {
  {
    const std::scoped_lock lock{mutex_};
    std::erase_if(pods_, [&](const auto& each) { return each.second.endpoint.addresses == pod.addresses; });
    pods_[sandbox_id] = {pod.uid, {pod.node, pod.namespace_name, pod.addresses}};
  }
  retry_until({50ms, 1s}, deadline, [&] { learn_about(sandbox_id, pod, deadline); });
  if (!poll_until({1ms, 100ms}, deadline, [&] { return knows_all_policies(deadline); })) {
    throw TimedOut{"the cluster's newest NetworkPolicies are not known yet"};
  }
  enforce(pod.node, deadline);
}

void PodFirewall::detach(const std::string& sandbox_id) {
  const std::scoped_lock lock{mutex_};
  if (pods_.erase(sandbox_id) == 0) return;
  network_.reset();
  workers_.add({});
}

/// The watches may lag behind the kubelet's. What they have said meanwhile stands, since they will also say
/// what comes next.
void PodFirewall::learn_about(const std::string& sandbox_id, const Attachment& pod,
                              const Deadline& deadline) {
  const auto object =
      client_.get(kube::builtin::pods(), pod.namespace_name, pod.name, deadline).value_or(Json{});
  const auto home = client_.get(kube::builtin::namespaces(), {}, pod.namespace_name, deadline);
  const std::scoped_lock lock{mutex_};
  const auto known = pods_.find(sandbox_id);
  if (known == pods_.end()) return;
  known->second.endpoint.ports = ports_of(object);
  if (!std::exchange(known->second.has_labels, true)) known->second.endpoint.labels = labels_of(object);
  if (home) namespaces_.emplace(pod.namespace_name, labels_of(*home));
  network_.reset();
}

bool PodFirewall::knows_all_policies(const Deadline& deadline) {
  const auto listed =
      client_.list({.resource = network_policies, .metadata_only = true, .quiet = true}, deadline).items;
  const std::scoped_lock lock{mutex_};
  return listed.size() == policies_.size() && std::ranges::all_of(listed, [this](const Json& each) {
           const auto known = policies_.find(kube::uid_of(each));
           return known != policies_.end() && integer_at(known->second, {"metadata", "generation"}) >=
                                                  integer_at(each, {"metadata", "generation"});
         });
}

std::shared_ptr<const PodNetwork> PodFirewall::current_network() {
  const std::scoped_lock lock{mutex_};
  if (network_) return network_;
  PodNetwork network{.pods = {dns_}, .namespaces = namespaces_};
  for (const auto& [id, pod] : pods_) {
    if (pod.has_labels) network.pods.push_back(pod.endpoint);
  }
  for (const auto& [uid, policy] : policies_) network.policies.push_back(policy);
  return network_ = std::make_shared<const PodNetwork>(std::move(network));
}

void PodFirewall::enforce(const std::string& needed_node, const Deadline& deadline) {
  std::vector<std::shared_ptr<Node>> nodes;
  {
    const std::scoped_lock lock{mutex_};
    for (const auto& [name, node] : nodes_) nodes.push_back(node);
  }
  parallel_for_each(nodes, nodes.size(), [&](const std::shared_ptr<Node>& node) {
    try {
      enforce_on(*node, deadline);
    } catch (const Error& error) {
      progress_.warning(fmt::format("cannot load the rules of the node {}: {}", node->name, error.message()));
      workers_.add({}, 2s);
      if (node->name == needed_node) throw;
    }
  });
}

void PodFirewall::enforce_on(Node& node, const Deadline& deadline) {
  const std::scoped_lock lock{node.mutex};
  auto rules = rules_for(*current_network(), node.name);
  if (rules == node.rules) return;
  node.rules.clear();  // after a failure, no one knows which hold
  for (const auto& script : scripts_for(rules, !node.side)) node.sandbox->load_rules(script, deadline);
  node.side = !node.side;
  node.rules = std::move(rules);
}

}  // namespace slipway::cluster
