#pragma once

#include "slipway/testkit/addon.hpp"

namespace slipway::testkit {

/// Gives a definition that has no content that of the shipped addon of its name. Throws `Error` if there is
/// none, or if the name is no DNS label.
AddonDefinition completed(AddonDefinition definition);

/// Once an addon's objects are ready: what is wrong with the webhook that a shipped addon of its name has.
/// Empty if nothing is.
std::string lack_of_webhook(const std::string& addon, const AddonContext& context);

}  // namespace slipway::testkit
