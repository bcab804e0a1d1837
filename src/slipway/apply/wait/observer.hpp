#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "slipway/apply/plan.hpp"
#include "slipway/apply/wait/readiness.hpp"

namespace slipway::apply {

/// Gives the verdict on the target at a position. `live` is null while the object does not exist. It is
/// called from several threads, but never twice at once for one target.
using Judge = std::function<Verdict(std::size_t index, const Json* live)>;

struct Observation {
  /// The judge looks at `metadata` alone, but for a namespace, whose status says what it still holds.
  bool metadata_only = false;
  /// End when one target has failed, once every other was seen.
  bool fail_fast = false;
};

/// Watches the targets until none is pending or the deadline passes, and returns each one's last verdict.
/// One that cannot be read has failed. Throws only `Cancelled`.
std::vector<Verdict> observe(const Operation& operation, const Targets& targets, Observation how,
                             const Judge& judge);

/// One line for each target whose verdict is in `state`, with the reason.
std::string list_targets(const Targets& targets, const std::vector<Verdict>& verdicts, Verdict::State state);

/// Throws a `TimedOut` that names each pending target. `goal` reads like "to be ready".
void require_none_pending(const Operation& operation, const Targets& targets,
                          const std::vector<Verdict>& verdicts, std::string_view goal);

}  // namespace slipway::apply
