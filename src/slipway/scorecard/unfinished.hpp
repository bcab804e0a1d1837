#pragma once

#include <string>

#include "slipway/base/error.hpp"

namespace slipway::scorecard {

/// The deadline passed while a test was under way.
struct Unfinished : TimedOut {
  Unfinished(std::string message, std::string printed)
      : TimedOut{std::move(message)}, log{std::move(printed)} {}

  std::string log;
};

}  // namespace slipway::scorecard
