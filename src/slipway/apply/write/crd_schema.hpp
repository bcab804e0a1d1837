#pragma once

#include <string_view>

#include "slipway/document/json.hpp"

namespace slipway::apply {

/// The OpenAPI schema of one version of a CRD, or null.
const Json& schema_in(const Json& crd, std::string_view version);

/// Does to a custom resource what the server does before it validates it: drops the nulls that `schema` does
/// not allow, and fills in its defaults.
void apply_defaults(Json& value, const Json& schema);

/// Throws an `Error` for a field of a custom resource that `schema` does not declare, as an apply would.
void require_declared_fields(const Json& object, const Json& schema);

}  // namespace slipway::apply
