#pragma once

#include <set>
#include <string>

#include "slipway/apply/object_writer.hpp"
#include "slipway/apply/obstacles.hpp"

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
    Target* target;
    Obstacle obstacle;
  };

  void write_stages();
  bool needs_held_definition(const Target& target) const;
  void write_round(const Targets& targets);
  void write_one(Target& target, const Sighting& sighting, Obstacle& obstacle) const;
  void retry_held(bool webhooks_too);
  void note_written(const Targets& targets);
  bool is_missing_in_dry_run(const kube::Status& status) const;

  const Operation& operation_;
  Plan& plan_;
  const ObjectWriter& writer_;

  std::vector<Held> held_;
  std::set<std::string> new_namespaces_;
  /// Names of new objects that the server checks other objects' references against.
  std::set<std::string> new_references_;
  /// Group and kind of the CRDs that were created or changed.
  std::set<std::pair<std::string, std::string>> redefined_kinds_;
  /// Those of them that were created.
  std::set<std::pair<std::string, std::string>> new_kinds_;
};

}  // namespace slipway::apply
