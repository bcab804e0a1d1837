#pragma once

#include <string>
#include <vector>

#include "slipway/apply/manifest.hpp"
#include "slipway/apply/options.hpp"
#include "slipway/apply/source.hpp"
#include "slipway/base/deadline.hpp"

namespace slipway::apply {

/// Reads every object that matches the selector. Throws an `Error` that lists each problem with its file
/// and line, or says that there was no object at all.
std::vector<Manifest> load_manifests(const std::vector<Source>& sources, const Options& options,
                                     const Deadline& deadline);

}  // namespace slipway::apply
