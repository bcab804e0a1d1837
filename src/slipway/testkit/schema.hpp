#pragma once

#include "slipway/document/read/document.hpp"

namespace slipway::testkit {

/// schemas/slipway.schema.json, as it was when this was built.
std::string_view schema_text();

/// Holds a file to a JSON Schema, of whose language it knows what that one uses. Choices may be in
/// any letter case, and a key without a value counts as absent. Throws an `Error` with each problem's line.
void check_against_schema(const document::Node& root, std::string_view schema = schema_text());

}  // namespace slipway::testkit
