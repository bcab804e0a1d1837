#pragma once

#include <string>

#include "slipway/kube/client.hpp"

namespace slipway::kube {

/// The newest Warning among an object's Events, as "Reason: message". Empty if there is none, or if Events
/// cannot be read. Throws only `Cancelled`.
std::string last_warning_about(Client& client, const Json& object, const Deadline& deadline);

}  // namespace slipway::kube
