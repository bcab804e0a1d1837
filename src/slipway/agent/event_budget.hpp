#pragma once

#include <algorithm>

#include "slipway/base/duration.hpp"

namespace slipway::agent {

/// Limits the Events about one subject, whose reason may be another in every pass: five at once, and from
/// then on one in ten minutes.
class EventBudget {
 public:
  bool allows_one(Clock::time_point now) const { return repaid_ <= now + (burst - 1) * interval; }

  /// Returns false if there is none left.
  bool take_one(Clock::time_point now) {
    if (!allows_one(now)) return false;
    repaid_ = std::max(repaid_, now) + interval;
    return true;
  }

 private:
  static constexpr int burst = 5;
  static constexpr Duration interval = std::chrono::minutes{10};

  /// When the budget is whole again.
  Clock::time_point repaid_;
};

}  // namespace slipway::agent
