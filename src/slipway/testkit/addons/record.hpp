#pragma once

#include <map>

#include "slipway/testkit/addon.hpp"

namespace slipway::testkit {

/// What a cluster keeps of an addon, in a ConfigMap of kube-system. So any later process can check it or take
/// it away without its sources, and a snapshot has it too. Calls throw as `kube::Client` does.
struct AddonRecord {
  std::string name;
  std::vector<std::string> dependencies;
  /// It was deployed to the end and became ready.
  bool complete = false;

  // The rest is for one that was declared as data.
  bool declared = false;
  std::string version;
  /// What Slipway applied.
  std::vector<ObjectName> objects;
  /// Of those that are known to have been written, by `ObjectName::describe`.
  StringMap uids;
  /// Empty without a chart.
  std::string helm_namespace;
  std::vector<AddonDefinition::Check> checks;

  /// By name.
  static std::map<std::string, AddonRecord> read_all(const AddonContext& context);
  /// A new one if the cluster has none.
  static AddonRecord read(const std::string& name, const AddonContext& context);
  void save(const AddonContext& context) const;
  void erase(const AddonContext& context) const;

  /// Whether `live`, of which the metadata is enough, is what the addon wrote under this name.
  bool wrote(const ObjectName& object, const Json& live) const;
  /// Fills in the UIDs that are missing.
  void learn_uids(const AddonContext& context);
  /// Without the objects whose name another object has taken since.
  AddonRecord without_replaced(const AddonContext& context) const;
};

/// The addon of a `declared` record. It can do all but deploy.
std::shared_ptr<const Addon> recorded_addon(const AddonRecord& record);

}  // namespace slipway::testkit
