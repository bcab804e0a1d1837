#pragma once

#include <optional>
#include <string>

#include "slipway/apply/plan.hpp"
#include "slipway/apply/presence.hpp"
#include "slipway/apply/write/ledger.hpp"
#include "slipway/apply/write/takeover.hpp"

namespace slipway::apply {

/// Brings single objects to their manifests, and records in each target what that changed. Thread-safe for
/// different targets.
class ObjectWriter {
 public:
  struct Settings {
    bool with_diffs = false;
    /// The ApplySet that every object joins, if any.
    std::string applyset_id;
    /// Have the server refuse unknown fields, where it would drop them with a warning.
    bool strict = true;
  };

  ObjectWriter(const Operation& operation, Ledger& ledger, Settings settings)
      : operation_{operation}, ledger_{ledger}, settings_{std::move(settings)} {}

  /// Throws as `kube::Client` does. The target's action is `unknown` while a real write is on its way.
  void write(Target& target, const Presence& presence) const;

  /// For a dry run that the server cannot make, because it lacks something else of the input: takes the
  /// manifest at its word. `schema` is the one that the input gives a custom resource, or null.
  void predict(Target& target, const Json& schema) const;

  /// For an object whose namespace is yet to be made. Has the server try it in `default`, as a dry run, and
  /// throws only a refusal that would be the same in any namespace.
  void validate_in_default_namespace(Target& target) const;

 private:
  enum class Mode {
    write,     ///< As the options say.
    rehearse,  ///< A dry run in any case.
    interim,   ///< A write under the interim manager's name.
  };

  std::optional<Json> read(const Target& target) const;
  Json read_for_prediction(const Target& target) const;
  bool is_there(const Target& target, bool if_unreadable) const;
  void create(Target& target, const std::string& body) const;
  bool create_by_apply(Target& target, Json object) const;
  void update(Target& target, Json object, const std::string& body, const std::optional<Json>& live,
              bool guarded) const;
  void merge_locally(Target& target, Json object, const Json& live, bool guarded) const;
  void own_merged_fields(Target& target, Json object, const Json& merged) const;
  void reveal_owners(Target& target, Json& live) const;
  net::Response apply_despite(const Takeover& takeover, Target& target, Json& object, Mode mode) const;
  net::Response server_side_apply(Target& target, Json& object, bool force, Mode mode = Mode::write) const;
  net::Response send(Target& target, kube::Call call, Mode mode = Mode::write) const;
  void conclude(Target& target, Json before, Json after, bool guarded = true) const;

  const Operation& operation_;
  Ledger& ledger_;
  Settings settings_;
};

}  // namespace slipway::apply
