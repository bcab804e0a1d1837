#pragma once

#include <atomic>
#include <stop_token>
#include <thread>

#include "slipway/base/process/signals.hpp"

namespace slipway::cli {

/// Turns SIGINT, SIGTERM and SIGHUP into a stop request. A second signal ends the process at once.
/// Create it before any other thread.
class Interrupts {
 public:
  Interrupts();

  std::stop_token token() const { return source_.get_token(); }
  /// What a shell reports for the signal that came.
  int exit_code() const { return 128 + signal_; }

  /// Ends the listening thread. The signals stay blocked, for another `SignalQueue` to take.
  void hand_over() { listener_ = {}; }

 private:
  void listen(const std::stop_token& done);

  SignalQueue signals_{SIGINT, SIGTERM, SIGHUP};
  std::stop_source source_;
  std::atomic<int> signal_ = 0;
  std::jthread listener_;
};

}  // namespace slipway::cli
