#pragma once

#include <vector>

#include "slipway/testkit/addons/record.hpp"

namespace slipway::testkit {

/// Throws an `Error` if removing these declared addons would delete a Namespace or CRD that holds objects
/// which are not theirs.
void require_safe_removal(const std::vector<AddonRecord>& going, const AddonContext& context);

/// The same for uninstalling a declared addon's chart alone, as moving it to another namespace does.
void require_safe_uninstall(const AddonRecord& record, const AddonContext& context);

}  // namespace slipway::testkit
