#pragma once

#include <algorithm>
#include <utility>

#include "slipway/base/deadline.hpp"

namespace slipway {

/// Pauses that double, for retrying something whose change cannot be watched.
class Backoff {
 public:
  Backoff(Duration first, Duration longest) : next_{first}, longest_{longest} {}

  /// As `Deadline::pause_for`.
  bool pause(const Deadline& deadline) {
    return deadline.pause_for(std::exchange(next_, std::min(next_ * 2, longest_)));
  }

 private:
  Duration next_;
  Duration longest_;
};

}  // namespace slipway
