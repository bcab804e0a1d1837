#include "slipway/apply/presence.hpp"

#include "slipway/base/parallel.hpp"
#include "slipway/kube/object.hpp"

namespace slipway::apply {
namespace {

constexpr std::size_t fewest_worth_a_list = 4;
// Listing an object costs the server about a tenth of what reading it alone does.
constexpr std::size_t listed_per_target = 10;

void look_for(const Operation& operation, TargetGroup& group, std::vector<Presence>& presences) {
  const auto note = [&](const Json& item) {
    if (const auto member = group.members.find(kube::name_of(item)); member != group.members.end()) {
      presences[member->second] = {Presence::State::present, kube::uid_of(item),
                                   kube::resource_version_of(item)};
    }
    return false;
  };
  group.collection.metadata_only = true;
  const auto listing =
      operation.client.list(group.collection, operation.deadline,
                            {.enough = listed_per_target * group.members.size(), .keep = note});
  if (!listing.complete) return;
  for (const auto& [name, index] : group.members) {
    if (presences[index].state != Presence::State::present) presences[index].state = Presence::State::absent;
  }
}

}  // namespace

std::vector<Presence> list_presence(const Operation& operation, const Targets& targets) {
  auto groups = group_by_collection(targets);
  std::erase_if(groups, [](const TargetGroup& group) {
    return group.members.size() < fewest_worth_a_list || !group.collection.resource.allows("list");
  });
  std::vector<Presence> presences(targets.size());
  parallel_for_each(groups, requests_in_flight, [&](TargetGroup& group) {
    try {
      look_for(operation, group, presences);
    } catch (const kube::ApiError&) {  // NOLINT(bugprone-empty-catch): single reads work, or say why not
    }
  });
  return presences;
}

std::vector<TargetGroup> group_by_collection(const Targets& targets) {
  std::vector<TargetGroup> groups;
  std::map<std::pair<const kube::Resource*, std::string_view>, std::size_t> positions;
  for (std::size_t index = 0; index < targets.size(); ++index) {
    const auto& target = *targets[index];
    if (target.ref().name.empty()) continue;
    const auto [position, is_new] =
        positions.try_emplace({target.resource, target.ref().namespace_name}, groups.size());
    if (is_new) groups.push_back({.collection = {*target.resource, target.ref().namespace_name}});
    groups[position->second].members.emplace(target.ref().name, index);
  }
  return groups;
}

}  // namespace slipway::apply
