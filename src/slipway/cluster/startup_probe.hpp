#pragma once

#include <array>

#include "slipway/cluster/channel.hpp"
#include "slipway/kube/client.hpp"

namespace slipway::cluster {

/// They make the built-in roles and priority classes, and each sleeps for a second first.
constexpr std::array<std::string_view, 2> hooks_that_seeds_spare{
    "poststarthook/rbac/bootstrap-roles", "poststarthook/scheduling/bootstrap-system-priority-classes"};
inline constexpr std::array system_namespaces{"default", "kube-system", "kube-public", "kube-node-lease"};

struct StartupProbe {
  /// etcd holds the built-in roles and priority classes, so the hooks that make them need not be awaited.
  bool bootstrapped = false;
  /// The controllers are yet to run for the first time. Make the default namespace's service account, which a
  /// pod needs, and kube-public's `kube-root-ca.crt`, which tells clients that controllers will come.
  bool precedes_controllers = false;
};

/// Returns when a starting API server is ready and has its namespaces. Throws `Cancelled`, and a `TimedOut`
/// with the last answer.
void await_startup(kube::Client& client, StartupProbe probe, const Deadline& deadline);

/// Returns when workspaces can be made in a starting kcp. Throws as `await_startup` does.
void await_kcp(kube::Client& root, const Deadline& deadline);

/// Repeats a call until it succeeds. Throws as `await_startup` does.
void await_success(kube::Client& client, const kube::Call& call, const Deadline& deadline,
                   Duration pause = std::chrono::milliseconds{8});

/// Whether a cluster that was running still works. A process that was killed a moment ago keeps its sockets
/// and has not been missed yet, so this takes an answer from the supervisor and one from etcd.
bool is_sound(Channel& supervisor, kube::Client& admin, const Deadline& deadline);

}  // namespace slipway::cluster
