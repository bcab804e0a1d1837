#pragma once

#include <string>
#include <vector>

#include "slipway/apply/write/takeover.hpp"
#include "slipway/kube/object_ref.hpp"

namespace slipway::apply {

/// An apply that is worked out here, for the edits that server-side apply cannot make in one request. Sent
/// as one patch, such an edit lands whole or not at all, and can be tried in a dry run. It does no I/O.
class LocalMerge {
 public:
  /// `live` and `manifest` must outlive this object.
  LocalMerge(const kube::ObjectRef& ref, const Json& live, const Json& manifest, std::string field_manager);

  /// Whether server-side apply would get this edit wrong: it takes the object over from kubectl, displaces a
  /// field, or empties a mapping or list of a custom resource, which the server would turn into null.
  bool needed() const;

  const Takeover& takeover() const { return takeover_; }

  /// Throws if a displaced field is another manager's.
  void require_no_conflict() const;

  /// The object after the apply, but for the server's defaults. `rehearsed` is the server's answer to a dry
  /// run of the manifest, or null; it only tells more about the schema.
  Json result(const Json& rehearsed) const;

  /// The JSON merge patch that gives `result`, owners included. It has the manifest's resourceVersion, if
  /// any.
  Json patch(const Json& rehearsed) const;

 private:
  const Json& live_;
  const Json& manifest_;
  bool may_be_custom_;
  Takeover takeover_;
  std::vector<FieldPath> displaced_;
};

}  // namespace slipway::apply
