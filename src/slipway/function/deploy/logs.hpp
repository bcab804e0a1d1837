#pragma once

#include <memory>
#include <optional>

#include "slipway/function/deploy/deployer.hpp"
#include "slipway/kube/client.hpp"

namespace slipway::function {

struct LogOptions {
  std::optional<std::chrono::seconds> since;
  /// Begin with so many lines of each pod.
  std::optional<int> tail;
  /// Only what each pod printed before its last restart.
  bool previous = false;
  /// Go on, also with pods that start later, until a stop is requested.
  bool follow = true;
  Progress progress;
  std::stop_token stop;
};

/// Gets whole lines, one call at a time.
using LineSink = std::function<void(const std::string& pod, std::string_view line)>;

/// Reads what all of a function's pods print, under any deployer, from the run before the last
/// restart on. Throws `Error` and `Cancelled`.
void stream_logs(const std::shared_ptr<kube::Client>& client, const FunctionRef& ref,
                 const LogOptions& options, const LineSink& sink);

}  // namespace slipway::function
