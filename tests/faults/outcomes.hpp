#pragma once

#include "slipway/base/text/text.hpp"
#include "support/basics.hpp"
#include "support/programs.hpp"

namespace slipway::test {

/// It ended by itself, with the code for a failure and a message of Slipway's own.
inline testing::AssertionResult fails_clearly(const Outcome& outcome, int code = 1) {
  const bool is_clear = contains(outcome.err, "error: ") && !contains(outcome.err, "Sanitizer") &&
                        !contains(outcome.err, "filesystem error");
  return testing::AssertionResult{outcome.code == code && is_clear} << "exit code " << outcome.code << ", "
                                                                    << outcome.err;
}

}  // namespace slipway::test
