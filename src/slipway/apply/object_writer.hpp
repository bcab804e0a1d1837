#pragma once

#include <optional>
#include <string>

#include "slipway/apply/ledger.hpp"
#include "slipway/apply/plan.hpp"
#include "slipway/apply/survey.hpp"
#include "slipway/apply/takeover.hpp"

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
  void write(Target& target, const Sighting& sighting) const;

  /// For a dry run that the server cannot make, because it lacks something else of the input: takes the
  /// manifest at its word.
  void predict(Target& target) const;

 private:
  std::optional<Json> read(const Target& target) const;
  bool is_there(const Target& target, bool if_unreadable) const;
  void create(Target& target, const std::string& body) const;
  bool create_by_apply(Target& target, Json object) const;
  void update(Target& target, Json object, const std::string& body, const std::optional<Json>& live,
              bool guarded) const;
  Json rehearse_takeover(Target& target, const std::string& body, const Takeover& takeover) const;
  net::Response server_side_apply(Target& target, std::string body, bool force) const;
  net::Response send(Target& target, kube::Call call) const;
  void conclude(Target& target, Json before, Json after) const;

  const Operation& operation_;
  Ledger& ledger_;
  Settings settings_;
};

}  // namespace slipway::apply
