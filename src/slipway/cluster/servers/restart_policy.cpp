#include "slipway/cluster/servers/restart_policy.hpp"

#include "slipway/base/backoff.hpp"

namespace slipway::cluster {
namespace {

using namespace std::chrono_literals;

/// A server that lives longer has taken its flags and its data. The API server, for one, gives its own
/// start 30 seconds before it exits, which an overloaded machine can exceed.
constexpr auto steady_lifetime = 20s;
constexpr Duration first_restart_pause = 100ms;
constexpr Duration longest_restart_pause = 30s;

std::optional<int> quick_exits_allowed(Role role, bool is_starting) {
  if (role == Role::vital) return is_starting ? 0 : 4;
  return is_starting ? std::optional{2} : std::nullopt;
}

}  // namespace

std::optional<Duration> RestartPolicy::after_exit(Role role, Duration lifetime, bool is_starting) {
  quick_exits_ = lifetime < steady_lifetime ? quick_exits_ + 1 : 0;
  const auto allowed = quick_exits_allowed(role, is_starting);
  if (allowed && quick_exits_ > *allowed) return std::nullopt;
  return pause_after(quick_exits_, first_restart_pause, longest_restart_pause);
}

}  // namespace slipway::cluster
