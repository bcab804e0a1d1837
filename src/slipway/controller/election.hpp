#pragma once

#include <functional>
#include <string>

#include "slipway/kube/client.hpp"

namespace slipway::controller {

struct Candidacy {
  /// The Lease.
  std::string namespace_name;
  std::string name;
  /// Ours, and no one else's.
  std::string identity;
  /// How long others wait for a Lease that is no longer renewed.
  std::chrono::seconds duration{15};
  /// How long the leader goes on without a renewal. It must be less.
  Duration renew_within = std::chrono::seconds{10};
  Duration interval = std::chrono::seconds{2};
};

/// Takes turns with others on a Lease, by client-go's rules, so no clocks need to agree. Whenever the Lease
/// is ours it calls `lead`, which must return once its token stops, and then stands again if the Lease was
/// lost.
///
/// It ends with `Cancelled` or with what `lead` throws, and gives the Lease up first. Failed requests are
/// warnings.
[[noreturn]] void take_turns(kube::Client& client, const Candidacy& candidacy, const Progress& progress,
                             const std::stop_token& stop,
                             const std::function<void(const std::stop_token&)>& lead);

}  // namespace slipway::controller
