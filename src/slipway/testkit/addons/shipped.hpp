#pragma once

#include "slipway/testkit/addon.hpp"

namespace slipway::testkit {

/// Gives a definition that has no content that of the shipped addon of its name. Throws `Error` if there is
/// none, or if the name is no DNS label.
AddonDefinition completed(AddonDefinition definition);

}  // namespace slipway::testkit
