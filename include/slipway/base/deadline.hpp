#pragma once

#include <stop_token>

#include "slipway/base/duration.hpp"

namespace slipway {

/// When a wait must end: at a point in time, or as soon as a stop is requested. Cheap to copy.
class Deadline {
 public:
  /// Ends only on a stop request.
  explicit Deadline(std::stop_token stop = {});
  explicit Deadline(Duration timeout, std::stop_token stop = {});

  /// This deadline, or `timeout` from now if that comes first.
  Deadline at_most(Duration timeout) const;
  /// The same point in time with another stop token.
  Deadline with_stop(std::stop_token stop) const;

  Clock::time_point time() const { return time_; }
  /// The time that was allowed, for messages.
  Duration timeout() const { return timeout_; }
  const std::stop_token& stop() const { return stop_; }

  bool expired() const { return Clock::now() >= time_; }
  void throw_if_cancelled() const;

  /// Waits `pause` and returns true, or returns false once the deadline is reached. Throws `Cancelled`.
  bool pause_for(Duration pause) const;

 private:
  Clock::time_point time_;
  Duration timeout_;
  std::stop_token stop_;
};

}  // namespace slipway
