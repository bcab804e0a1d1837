#pragma once

#include <set>

#include "slipway/testkit/addon.hpp"

// Several addons on one cluster, which keeps a record of each. `known` are those that a program has in hand,
// since one that is written in C++ cannot be made again from its record. Calls throw `Error` and `Cancelled`.
namespace slipway::testkit {

/// Names a repeated name, a cycle, or a dependency that is neither among them nor `present`. Without
/// `present`, any may be.
void check_dependencies(const Addons& addons, const std::optional<std::set<std::string>>& present);

/// Deploys all at once, each when its dependencies are ready, and returns when all are. The first failure
/// ends the others.
void enable_addons(const Addons& addons, const AddonContext& context);

/// Dependants first. It refuses if one that stays depends on one that goes, or if a Namespace or CRD that
/// would go holds objects of others.
void disable_addons(const std::vector<std::string>& names, const Addons& known, const AddonContext& context,
                    const DisableOptions& options = {});

/// Those that are enabled, by name.
std::vector<AddonStatus> list_addons(const Addons& known, const AddonContext& context);

}  // namespace slipway::testkit
