#pragma once

#include "slipway/base/error.hpp"

namespace slipway::cluster {

/// Adds to a node's failed start what `slipway doctor` finds wrong with the host.
Error with_diagnosis(const Error& failure);

/// Throws that diagnosis if the host cannot run a node.
void require_fit_host();

}  // namespace slipway::cluster
