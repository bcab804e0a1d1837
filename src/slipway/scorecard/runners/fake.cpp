#include "slipway/scorecard/runners.hpp"

namespace slipway::scorecard {

std::vector<Result> FakeRunner::run(const Test& test, const Bundle&, const Deadline& deadline) {
  {
    const std::scoped_lock lock{mutex_};
    tests_run_.push_back(test);
  }
  return answer_ ? answer_(test, deadline) : std::vector{Result{.name = test.title()}};
}

void FakeRunner::clean_up() {
  const std::scoped_lock lock{mutex_};
  cleaned_up_ = true;
}

std::vector<Test> FakeRunner::tests_run() const {
  const std::scoped_lock lock{mutex_};
  return tests_run_;
}

bool FakeRunner::cleaned_up() const {
  const std::scoped_lock lock{mutex_};
  return cleaned_up_;
}

}  // namespace slipway::scorecard
