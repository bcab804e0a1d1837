#include "slipway/cluster/node/node_set.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "slipway/base/hints.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/cluster/network/host_ports.hpp"
#include "slipway/kube/object.hpp"

namespace slipway::cluster {

using namespace std::chrono_literals;

NodeSet::NodeSet(const NodeContext& context, const ServerGroup& servers, net::Forwarder& forwarder,
                 std::vector<std::vector<Fd>> published, Save save)
    : context_{context}, servers_{servers}, forwarder_{forwarder}, save_{std::move(save)} {
  const auto& nodes = context.record.data_plane->nodes;
  for (std::size_t index = 0; index < nodes.size(); ++index)
    enlist(nodes[index], std::move(published.at(index)));
}

NodeSet::~NodeSet() {
  for (const auto& each : members_) {
    if (each.runner) each.runner->begin_power_cut();
  }
}

void NodeSet::boot_all(const NodeRunner::Boot& boot) {
  for (const auto& node : records()) power_on(node, boot);
}

std::string NodeSet::await_all(const std::stop_token& stop) const {
  std::string timings;
  for (const auto& each : members()) {
    timings += fmt::format("\nthe node {}, from its own start:\n{}", each.record.name,
                           each.runner->await_running(stop).timings);
  }
  return timings;
}

std::vector<NodeSet::Member> NodeSet::members() const {
  const std::scoped_lock lock{mutex_};
  std::vector<Member> all;
  all.reserve(members_.size());
  for (const auto& each : members_)
    all.push_back({.record = each.record, .runner = each.runner, .is_provisional = each.is_provisional});
  return all;
}

NodeSet::Member NodeSet::member(const std::string& name) const {
  const auto all = members();
  for (const auto& each : all) {
    if (each.record.name != name) continue;
    if (each.is_provisional)
      throw Error{fmt::format("the node {} is still being added", name), "try again when it runs"};
    return each;
  }
  throw no_such_node(name, records());
}

std::vector<NodeRecord> NodeSet::records() const {
  std::vector<NodeRecord> all;
  for (auto& each : members()) all.push_back(std::move(each.record));
  return all;
}

std::vector<NodeStatus> NodeSet::list() const {
  using enum NodeStatus::State;
  std::vector<NodeStatus> all;
  for (const auto& each : members()) {
    auto& status = all.emplace_back(
        NodeStatus{each.record.name, stopped,
                   to_strings(context_.record.data_plane->network.addresses_of(each.record.slot))});
    if (!each.runner) continue;
    const auto state = each.runner->state();
    if (state.failure) {
      status.reason = state.failure->message();
    } else if (!state.sandbox) {
      status.state = starting;
    } else {
      status.state = state.is_connected ? running : disconnected;
    }
  }
  return all;
}

std::vector<VolumeHost> NodeSet::sandboxes() const {
  std::vector<VolumeHost> all;
  for (const auto& each : members())
    all.push_back({each.record.name, each.runner ? each.runner->state().sandbox : nullptr});
  return all;
}

std::vector<ServerRestarts> NodeSet::restarts() const {
  std::vector<ServerRestarts> all;
  for (const auto& each : members()) {
    if (each.runner) std::ranges::move(each.runner->state().restarts, std::back_inserter(all));
  }
  return all;
}

std::string NodeSet::add(const NodeOptions& options, const Deadline& deadline) {
  std::unique_lock change{changing_};
  Member node{NodeRecord::beside(records(), options, context_.record.data_plane->network.capacity())};
  const auto& name = node.record.name;
  remove_files_of(node.record);  // of a removal that was cut short
  enlist(node.record, take_published_ports(node.record));
  update(name, [](Member& added) { added.is_provisional = true; });
  try {
    save_(records());
    fit_storage_to(records(), context_.record.data_plane->system, context_.client, false, deadline);
    node.runner = power_on(node.record, {.deadline = deadline});
    change.unlock();
    node.runner->await_running(deadline.stop());
    update(name, [](Member& added) { added.is_provisional = false; });
  } catch (...) {
    if (!change) change.lock();
    update(name,
           [](Member& added) { added.is_provisional = false; });  // if this fails too, the user can remove it
    discard(node, Deadline{30s});
    throw;
  }
  return name;
}

void NodeSet::remove(const std::string& name, bool force, const Deadline& deadline) {
  const std::scoped_lock change{changing_};
  const auto node = member(name);
  if (std::ranges::count(members(), false, &Member::is_provisional) == 1)
    throw Error{name + " is the cluster's last node", "add another first, or stop it"};
  if (!force) require_no_volumes(node.record, deadline);
  discard(node, deadline);
}

bool NodeSet::stop(const std::string& name, const Deadline& deadline) {
  const std::scoped_lock change{changing_};
  const auto node = member(name);
  const bool was_running = node.runner && !node.runner->state().failure;
  power_off(node);
  NodeObject{context_.client, node.record}.mark_lost(deadline);
  return was_running;
}

bool NodeSet::start(const std::string& name, const Deadline& deadline) {
  std::unique_lock change{changing_};
  auto node = member(name);
  const bool has_power = node.runner && !node.runner->state().failure;
  if (!has_power) node.runner = power_on(node.record, {.deadline = deadline});
  change.unlock();
  return node.runner->await_running(deadline.stop()).is_connected ? !has_power : connect(name, deadline);
}

bool NodeSet::disconnect(const std::string& name, const Deadline& deadline) {
  const std::scoped_lock change{changing_};
  const auto node = member(name);
  if (!node.runner) throw Error{fmt::format("the node {} is stopped", name), "start it first"};
  const bool was_connected = node.runner->await_running(deadline.stop()).is_connected;
  context_.images.withdraw(name);
  context_.hub.disconnect(node.record.slot);
  node.runner->note_connected(false);
  NodeObject{context_.client, node.record}.mark_lost(deadline);
  return was_connected;
}

bool NodeSet::connect(const std::string& name, const Deadline& deadline) {
  std::unique_lock change{changing_};
  const auto node = member(name);
  if (!node.runner)
    throw Error{fmt::format("the node {} is stopped", name), "start it, which also connects it"};
  const auto state = node.runner->await_running(deadline.stop());
  if (!state.is_connected) {
    context_.hub.connect(node.record.slot);
    context_.images.admit(name, ContainerRuntime{runtime_socket_of(state.sandbox->pid())}, {}, deadline);
    node.runner->note_connected(true);
  }
  change.unlock();
  NodeObject{context_.client, node.record}.await_ready(deadline);
  return !state.is_connected;
}

void NodeSet::note_silence(const std::string& name, const Deadline& deadline) const {
  for (const auto& each : records()) {
    if (each.name == name) NodeObject{context_.client, each}.mark_lost(deadline);
  }
}

void NodeSet::enlist(const NodeRecord& node, std::vector<Fd> published) {
  const auto address = context_.record.data_plane->network.addresses_of(node.slot).front();
  Member added{node};
  for (std::size_t index = 0; index < published.size(); ++index) {
    added.ports.push_back(
        forwarder_.open(std::move(published[index]),
                        context_.hub.route_from_outside({address, node.ports[index].node_port})));
  }
  const std::scoped_lock lock{mutex_};
  const auto place =
      std::ranges::find_if(members_, [&](const Member& each) { return each.record.slot > node.slot; });
  members_.insert(place, std::move(added));
}

void NodeSet::update(const std::string& name, const std::function<void(Member&)>& change) {
  const std::scoped_lock lock{mutex_};
  change(*std::ranges::find(members_, name, [](const Member& each) { return each.record.name; }));
}

std::shared_ptr<NodeRunner> NodeSet::power_on(const NodeRecord& node, const NodeRunner::Boot& boot) {
  auto runner = std::make_shared<NodeRunner>(context_, node, servers_.make_sibling(context_.directory), boot);
  update(node.name, [&](Member& each) { each.runner = runner; });
  return runner;
}

/// The cable goes first, so that no peer hears its connections end.
void NodeSet::power_off(const Member& node) {
  if (!node.runner) return;
  context_.images.withdraw(node.record.name);
  context_.hub.unplug(node.record.slot);
  node.runner->cut_power();
  update(node.record.name, [](Member& each) { each.runner = nullptr; });
}

void NodeSet::require_no_volumes(const NodeRecord& node, const Deadline& deadline) const {
  std::vector<std::string> claims;
  for (const auto& volume : volumes_on(node, context_.client, deadline)) {
    const auto& claim = value_at(volume, {"spec", "claimRef"});
    if (!is_discarded(volume))
      claims.push_back(text_at(claim, {"namespace"}) + "/" + text_at(claim, {"name"}));
  }
  if (claims.empty()) return;
  throw Error{fmt::format("the node {} holds the volumes of {}", node.name, join(claims, ", ")),
              hint_for(Cause::node_holds_volumes)};
}

void NodeSet::remove_files_of(const NodeRecord& node) const {
  sandbox::remove_sandbox_tree(Directory{canonical(context_.directory.path())}.node(node.slot).path);
}

void NodeSet::discard(const Member& node, const Deadline& deadline) {
  power_off(node);
  NodeObject{context_.client, node.record}.remove(deadline);
  lose_volumes_on(node.record, context_.client, deadline);
  {
    const std::scoped_lock lock{mutex_};
    std::erase_if(members_, [&](const Member& each) { return each.record.name == node.record.name; });
  }
  save_(records());
  remove_files_of(node.record);
  fit_storage_to(records(), context_.record.data_plane->system, context_.client, false, deadline);
}

}  // namespace slipway::cluster
