#pragma once

#include <string>

#include "slipway/document/json.hpp"
#include "slipway/kube/object_ref.hpp"

namespace slipway::apply {

/// An object without the bookkeeping that changes when its content does not.
Json content_of(Json object);

/// A Secret with its keys, but with no value and no annotation that could repeat one.
Json without_secret_values(Json secret);

/// A unified diff of two results of `content_of`, with headers; null stands for no object. Empty if they are
/// equal. A Secret's values are hidden, but which of them change is shown.
std::string render_diff(const kube::ObjectRef& ref, Json before, Json after);

}  // namespace slipway::apply
