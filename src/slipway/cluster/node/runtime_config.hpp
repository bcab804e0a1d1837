#pragma once

#include <string>

#include "slipway/components/version.hpp"

namespace slipway::cluster {

/// containerd's configuration, in the format of its release.
std::string containerd_config(const components::Version& containerd, bool has_cgroups);

/// containerd cannot quite do without cgroups, so where there are none it is given this script in runc's
/// place.
constexpr auto runc_without_cgroups = "runc-without-cgroups";
std::string runc_without_cgroups_script();

}  // namespace slipway::cluster
