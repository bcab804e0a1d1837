#pragma once

#include <map>
#include <set>
#include <string>

#include "slipway/apply/write/namespace_check.hpp"
#include "slipway/apply/write/object_writer.hpp"
#include "slipway/apply/write/obstacles.hpp"
#include "slipway/apply/write/prerequisites.hpp"

namespace slipway::apply {

/// Writes a plan stage by stage, and tries again what was refused only for now.
class StagedWriter {
 public:
  StagedWriter(const Operation& operation, Plan& plan, const ObjectWriter& writer)
      : operation_{operation}, plan_{plan}, writer_{writer} {}

  /// Writes one namespace of the input ahead of its stage, if the input has it.
  void write_namespace(const std::string& name);

  /// Each object's own failure goes into its target. Throws what ends the whole run.
  void write_all();

 private:
  struct Held {
    Target* target = nullptr;
    Obstacle obstacle = Obstacle::none;
    kube::Status refusal;
  };

  void write_stages();
  bool needs_held_definition(const Target& target) const;
  void write_round(const Targets& targets);
  void write_one(Target& target, Presence presence);
  void hold_or_predict(std::vector<Held> refused);
  void predict(const std::vector<Held>& unverifiable);
  /// The schema that a new or changed CRD of the input gives the target, or null.
  Json new_schema_of(const Target& target) const;
  void retry_held(bool webhooks_too);
  void settle_webhooks_of_dry_run();
  void note_written(const Target& target);

  const Operation& operation_;
  Plan& plan_;
  const ObjectWriter& writer_;

  NamespaceCheck namespaces_{operation_};
  Prerequisites prerequisites_{operation_};
  std::vector<Held> held_;
  std::set<std::string> new_namespaces_;
  /// The CRDs that were created or changed, by the group and kind that they define.
  std::map<std::pair<std::string, std::string>, const Target*> redefined_kinds_;
  /// Those of them that were created.
  std::set<std::pair<std::string, std::string>> new_kinds_;
};

}  // namespace slipway::apply
