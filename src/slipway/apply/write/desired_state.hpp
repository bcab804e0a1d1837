#pragma once

#include <string>

#include "slipway/apply/plan.hpp"

namespace slipway::apply {

/// A target's manifest as it is sent: in its namespace, in the ApplySet if there is one, and reworded where
/// server-side apply would not do what its author means.
Json desired_state(const Target& target, const std::string& applyset_id);

/// The output of `kubectl get` carries the identity of the object that it was copied from. Removes that
/// unless it is `live`'s, which is null if there is none. Returns whether it did.
bool drop_foreign_identity(Json& object, const Json& live);

/// Removes the keys without a value that `refusal` is about. The server drops them itself from any request
/// but an apply, unless the schema allows null. Returns whether there were any.
bool drop_refused_blanks(Json& object, const kube::Status& refusal);

}  // namespace slipway::apply
