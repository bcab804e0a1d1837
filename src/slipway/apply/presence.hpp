#pragma once

#include <map>
#include <string>
#include <vector>

#include "slipway/apply/plan.hpp"

namespace slipway::apply {

/// What a list showed of one object.
struct Presence {
  enum class State { not_looked_for, absent, present };

  State state = State::not_looked_for;
  std::string uid;
  std::string resource_version;
};

/// Looks for many objects in few requests, by listing the metadata of collections that hold several. One
/// that has few targets, is far larger than they are, or may not be listed is left to single reads.
/// The result runs parallel to `targets`.
std::vector<Presence> list_presence(const Operation& operation, const Targets& targets);

/// The targets of one resource in one namespace.
struct TargetGroup {
  kube::Collection collection;
  /// Positions in the list that was grouped, by name.
  std::map<std::string, std::size_t> members;
};

std::vector<TargetGroup> group_by_collection(const Targets& targets);

}  // namespace slipway::apply
