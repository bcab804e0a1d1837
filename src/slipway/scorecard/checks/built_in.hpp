#pragma once

#include <optional>

#include "slipway/scorecard/bundle.hpp"
#include "slipway/scorecard/bundle/manifests.hpp"
#include "slipway/scorecard/result.hpp"

namespace slipway::scorecard {

/// The last part of the stock image's name, and the program in it.
constexpr std::string_view stock_program = "scorecard-test";

/// The six tests of operator-sdk's stock image, over one reading of a bundle. Thread-safe.
class BuiltInTests {
 public:
  explicit BuiltInTests(Bundle bundle);

  /// A bundle that cannot be loaded, or an unknown name, gives a result that fails.
  Result run(const std::string& name) const;

 private:
  Bundle bundle_;
  std::optional<Manifests> manifests_;
  std::optional<Error> failure_;
};

}  // namespace slipway::scorecard
