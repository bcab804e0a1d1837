#pragma once

#include <functional>
#include <vector>

#include "slipway/apply/input/manifest.hpp"
#include "slipway/apply/options.hpp"
#include "slipway/apply/report.hpp"
#include "slipway/kube/client.hpp"

namespace slipway::apply {

/// What one call works with. Nothing in this layer keeps a client, so every request goes to this one.
struct Operation {
  kube::Client& client;
  const Options& options;
  Deadline deadline;
  /// Called once, when the last write is answered and any waiting is about to begin.
  std::function<void(const Report&)> on_written;
};

/// Enough to keep an API server's cores busy, and within what one HTTP/2 connection carries.
constexpr std::size_t requests_in_flight = 64;

// Each of these throws only before its first write: an `Error` for input that the cluster cannot take.
// Whatever goes wrong later, an interruption too, is in the report.

Report apply_objects(const Operation& operation, std::vector<Manifest> manifests);

/// A dry run that also fills in each change's `diff`, with the values of Secrets hidden.
Report diff_objects(const Operation& operation, std::vector<Manifest> manifests);

/// Goes through the stages in reverse. An absent object or kind counts as done.
Report delete_objects(const Operation& operation, std::vector<Manifest> manifests);

/// Deletes the members of `options.applyset`, and then the set itself. An absent set counts as done.
Report delete_set(const Operation& operation);

/// Waits until the objects exist and are ready.
Report wait_for_objects(const Operation& operation, std::vector<Manifest> manifests);

}  // namespace slipway::apply
