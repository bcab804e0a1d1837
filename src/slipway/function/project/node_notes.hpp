#pragma once

#include "slipway/document/json.hpp"

// What a deploy to a node of Slipway's would save in func.yaml is kept apart, as notes for that node alone.
namespace slipway::function {

/// The notes that turn `file`, the values of a func.yaml, into `wanted`. They cover single values,
/// annotations, and variables that have a name.
Json notes_between(const Json& file, const Json& wanted);

/// A note on a setting holds until func.yaml's own value changes. One on where the function is always holds.
void apply_notes(const Json& notes, Json& file);

}  // namespace slipway::function
