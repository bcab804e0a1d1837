#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "slipway/kube/client.hpp"
#include "slipway/kube/object_ref.hpp"

namespace slipway::apply {

/// Objects that are about to be deleted, and whose they are.
struct Disposal {
  std::vector<kube::ObjectRef> going;
  /// For messages: "the set".
  std::string_view owner;
  /// Whether an object, of which `live` has the metadata, is the owner's.
  std::function<bool(const kube::ObjectRef& ref, const Json& live)> is_own;
};

/// Deleting a Namespace or a CRD deletes all that it holds. Throws an `Error` that names what would go
/// although it is neither the owner's nor derived from what is, and what could not be listed. It sends no
/// request unless a Namespace or CRD is going.
void require_no_foreign_contents(kube::Client& client, const Disposal& disposal, const Deadline& deadline);

}  // namespace slipway::apply
