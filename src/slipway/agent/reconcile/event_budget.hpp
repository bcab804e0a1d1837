#pragma once

#include <algorithm>

#include "slipway/base/duration.hpp"

namespace slipway::agent {

/// Limits the Events about one subject, whose reason may be another in every pass: five at once, and from
/// then on one in ten minutes.
class EventBudget {
 public:
  /// Whether to send one now. One that had to be left out is made up for as soon as there is room.
  bool is_due(bool has_new_reason, Clock::time_point now) {
    owes_one_ = owes_one_ || has_new_reason;
    if (!owes_one_ || repaid_ > now + (burst - 1) * interval) return false;
    owes_one_ = false;
    repaid_ = std::max(repaid_, now) + interval;
    return true;
  }

 private:
  static constexpr int burst = 5;
  static constexpr Duration interval = std::chrono::minutes{10};

  /// When the budget is whole again.
  Clock::time_point repaid_;
  bool owes_one_ = false;
};

}  // namespace slipway::agent
