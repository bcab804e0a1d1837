#pragma once

#include <string>
#include <string_view>

#include "slipway/apply/write/field_set.hpp"
#include "slipway/kube/api_error.hpp"

namespace slipway::apply {

/// Where `kubectl apply` keeps its copy of the manifest.
constexpr std::string_view last_applied_annotation = "kubectl.kubernetes.io/last-applied-configuration";

/// Who owns an object's fields once those that kubectl last applied have passed to our field manager.
/// Otherwise a changed field would conflict, and one that was dropped from the manifest would stay for ever.
/// It does no I/O.
///
/// A client-side apply is always taken over. Its manager also owns defaults and what earlier manifests had;
/// those fields stay as they are, with no owner. A server-side apply is taken over if its manager is
/// kubectl's default, ours is the default too, and we have not applied the object before.
class Takeover {
 public:
  Takeover(const Json& live, std::string field_manager);

  /// Whether the object has a predecessor: a manager whose place we take.
  bool needed() const { return needed_; }
  const FieldSet& ours() const { return ours_; }
  const FieldSet& theirs() const { return theirs_; }

  /// The new `metadata.managedFields`, for an object that has been brought to `manifest`.
  JsonArray managers(const Json& manifest) const;

  /// A refusal without its conflicts over fields that pass to us. If it has no others, it has no causes.
  kube::Status without_settled_conflicts(kube::Status refusal) const;

 private:
  void take_from_bystander(Json entry, const Json& last_applied, const Json& live);

  std::string field_manager_;
  bool needed_ = false;
  FieldSet ours_;
  FieldSet theirs_;
  /// What other managers give up, whether or not it becomes ours.
  FieldSet yielded_;
  JsonArray other_managers_;
};

/// The manager of a patch that stands in for an apply. It owns what the patch changed until the apply has
/// followed, and is a predecessor if the process dies before that.
std::string interim_manager(const std::string& field_manager);

/// A JSON patch that takes the interim manager off `live`, and fails if its entry has moved. Empty if it has
/// none.
JsonArray interim_manager_removal(const Json& live, const std::string& field_manager);

}  // namespace slipway::apply
