#pragma once

#include <functional>
#include <stop_token>
#include <thread>
#include <vector>

namespace slipway {

/// Turns descriptors into a stop request, so that any wait can also end when a process exits or a socket
/// closes. The token stops when one of `fds` becomes readable, or when `parent` stops.
class StopTrigger {
 public:
  explicit StopTrigger(std::vector<int> fds, const std::stop_token& parent = {});

  std::stop_token token() const { return source_.get_token(); }

 private:
  std::stop_source source_;
  std::stop_callback<std::function<void()>> pass_on_;
  std::jthread watcher_;
};

}  // namespace slipway
