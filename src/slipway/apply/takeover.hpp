#pragma once

#include <string>
#include <vector>

#include "slipway/document/json.hpp"
#include "slipway/kube/api_error.hpp"

namespace slipway::apply {

/// Where `kubectl apply` keeps its copy of the manifest.
constexpr std::string_view last_applied_annotation = "kubectl.kubernetes.io/last-applied-configuration";

/// Passes the fields that `kubectl apply` set on an object to our field manager. Otherwise a changed field
/// would conflict, and one that was dropped from the manifest would stay for ever. It does no I/O.
///
/// A client-side apply is always taken over, with those fields of its manifest that `kubectl create` set
/// first. A server-side one is if it is kubectl's default manager, ours is the default too, and we have not
/// applied the object before.
class Takeover {
 public:
  Takeover(const Json& live, std::string field_manager);

  bool needed() const { return !predecessors_.empty(); }

  /// A JSON patch for `live` that moves the fields. It fails with a conflict if the object changed since.
  Json patch(const Json& live) const;

  // A dry run cannot move them, and works out the same result with these two.

  /// Whether every conflict in `status` is with a predecessor.
  bool resolves(const kube::Status& status) const;
  /// Removes the fields that only predecessors still own. Returns whether there were any.
  bool remove_abandoned_fields(Json& applied) const;

 private:
  bool is_predecessor(const Json& entry) const;
  bool is_ours(const Json& entry) const;
  JsonObject take_fields(Json& entry) const;

  std::string field_manager_;
  /// kubectl's copy of the manifest, or null.
  Json last_applied_;
  /// Manager and operation.
  std::vector<std::pair<std::string, std::string>> predecessors_;
};

}  // namespace slipway::apply
