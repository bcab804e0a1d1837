#pragma once

#include <optional>
#include <string>

#include "slipway/cluster/options.hpp"
#include "slipway/kube/client.hpp"

namespace slipway::testkit {

/// What `options` ask for that an existing cluster lacks, or cannot show that it has: "a node". Nothing if it
/// will do. Throws `Error`.
std::optional<std::string> shortfall_of(const kube::Connection& existing, const cluster::Options& options);

}  // namespace slipway::testkit
