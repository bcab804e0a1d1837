#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <vector>

#include "slipway/base/deadline.hpp"
#include "slipway/scorecard/bundle.hpp"
#include "slipway/scorecard/result.hpp"

namespace slipway::scorecard {

/// A way to run tests: in pods, in this process, or not at all.
class TestRunner {
 public:
  virtual ~TestRunner() = default;

  /// Called from several threads at once in a parallel stage. Whatever it throws becomes the test's result.
  virtual std::vector<Result> run(const Test& test, const Bundle& bundle, const Deadline& deadline) = 0;
  /// Called once after the last test, also after a timeout or a stop request. What it throws becomes a
  /// warning.
  virtual void clean_up() {}
};

/// A run of a bundle's tests.
struct Scorecard {
  Configuration configuration;
  /// A label selector. By default all tests run.
  std::string selector;
  /// For all tests together.
  Duration timeout = std::chrono::seconds{30};
  Bundle bundle;
  std::shared_ptr<TestRunner> runner;
  Progress progress;
  /// A stop request fails the tests that have not ended.
  std::stop_token stop;

  /// The selected tests, without results. Both throw `Error` for a wrong selector, and for nothing else.
  Report list() const;
  /// Every selected test gets at least one result.
  Report run() const;
};

}  // namespace slipway::scorecard
