#pragma once

#include "slipway/scorecard/bundle/field.hpp"

namespace slipway::scorecard {

/// metadata/annotations.yaml, or else the bundle's first file that has `annotations`. Throws `Error`.
document::Document read_annotations(const Path& root);

/// For an annotation of that file whose folder is not in the bundle.
Error leads_outside(const Path& root, std::string_view key, std::string hint);

}  // namespace slipway::scorecard
