#pragma once

#include <memory>

#include "slipway/testkit/environment.hpp"

namespace slipway::test {

/// A control plane without controllers that holds nothing but its built-in objects. A start costs more than
/// most tests do, so it is the one that the last test of this process had, if all which that test added can
/// be taken out of etcd and be forgotten by the API server.
std::shared_ptr<testkit::Environment> pristine_cluster();

/// Ends the one that is kept.
void drop_reusable_cluster();

}  // namespace slipway::test
