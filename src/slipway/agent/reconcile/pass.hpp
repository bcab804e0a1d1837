#pragma once

#include "slipway/agent/log.hpp"
#include "slipway/agent/metrics.hpp"
#include "slipway/agent/reconcile/gate.hpp"
#include "slipway/agent/reconcile/visit.hpp"

namespace slipway::agent {

/// Passes at once, for each origin.
constexpr std::size_t passes_at_once = 8;

/// What the passes of all origins have in common.
struct Workplace {
  ConfigurationReader& configuration;
  /// For the workspace of the targets.
  kube::Client& home;
  Metrics& metrics;
  /// By subject, since one workspace may have several of our initializers.
  Gate writing{1};
  /// A template may take much memory before it is cut off.
  Gate rendering{2};
  /// By initializer. Those that watch an object must leave workers for the others.
  Gate watching{passes_at_once / 2};
};

struct Attempt {
  /// When the subject was first seen as it is.
  Clock::time_point seen;
  /// How long to watch objects that are not ready.
  Duration patience;
  /// Cuts that short.
  std::stop_token news;
};

struct Outcome {
  enum class Kind {
    released,
    settled,   ///< It no longer waits, or not for this agent.
    outdated,  ///< The configuration changed meanwhile.
    unready,   ///< An object is awaited.
    unknown_kind,
    refused,  ///< Or the server did not answer.
    misconfigured,
  };

  Kind kind = Kind::settled;
  /// For the last four.
  std::optional<Error> reason;
};

/// Fills one subject, and releases it if all is there and ready. Throws only `Cancelled`.
Outcome make_pass(Visit& visit, const Origin& origin, Workplace& workplace, const Attempt& attempt,
                  const Log& log, const Deadline& deadline);

}  // namespace slipway::agent
