#include "slipway/scorecard/scorecard.hpp"

#include <fmt/core.h>

#include <atomic>

#include "slipway/base/hints.hpp"
#include "slipway/base/parallel.hpp"
#include "slipway/kube/selector.hpp"
#include "slipway/scorecard/unfinished.hpp"

namespace slipway::scorecard {
namespace {

constexpr std::size_t most_at_once = 256;

std::vector<Stage> selected_stages(const Scorecard& scorecard) {
  const auto selector = kube::Selector::parse(scorecard.selector);
  auto stages = scorecard.configuration.stages;
  for (auto& stage : stages) {
    std::erase_if(stage.tests, [&](const Test& test) { return !selector.matches(test.labels); });
  }
  return stages;
}

Error too_late(const TimedOut& error, const Deadline& deadline) {
  return Error{fmt::format("context deadline exceeded after {}: {}", format_duration(deadline.timeout()),
                           error.message()),
               hint_for(Cause::tests_timed_out)};
}

std::vector<Result> run_one(const Scorecard& scorecard, const Test& test, const Deadline& deadline) try {
  deadline.throw_if_cancelled();
  if (deadline.expired()) throw TimedOut{"the test did not start"};
  if (!scorecard.runner) throw Error{"the scorecard has no runner"};
  auto results = scorecard.runner->run(test, scorecard.bundle, deadline);
  if (results.empty()) throw Error{"the test gave no results"};
  return results;
} catch (const Unfinished& error) {
  return {Result::from_error(too_late(error, deadline), error.log)};
} catch (const TimedOut& error) {
  return {Result::from_error(too_late(error, deadline))};
} catch (const Error& error) {
  return {Result::from_error(error)};
} catch (const std::exception& error) {
  return {Result::from_error(Error{error.what()})};
} catch (...) {
  return {Result::from_error(Error{"the runner threw something that is no exception"})};
}

}  // namespace

Report Scorecard::list() const {
  Report report;
  for (const auto& stage : selected_stages(*this)) {
    for (const auto& test : stage.tests) report.outcomes.push_back({test});
  }
  return report;
}

Report Scorecard::run() const {
  auto report = list();
  const Deadline deadline{timeout, stop};
  std::atomic<std::size_t> ended = 0;
  std::span<Outcome> rest = report.outcomes;
  for (const auto& stage : selected_stages(*this)) {
    parallel_for_each(
        rest.first(stage.tests.size()), stage.parallel ? most_at_once : 1, [&](Outcome& outcome) {
          auto& test = outcome.test;
          if (test.storage_path.empty()) test.storage_path = configuration.storage_path;
          if (test.service_account.empty()) test.service_account = configuration.service_account;
          progress.status(
              fmt::format("{} of {} done; running {}", ended.load(), report.outcomes.size(), test.title()));
          outcome.results = run_one(*this, test, deadline);
          progress.status(fmt::format("{} of {} done; {} {}", ++ended, report.outcomes.size(), test.title(),
                                      outcome.passed() ? "passed" : "failed"));
        });
    rest = rest.subspan(stage.tests.size());
  }

  try {
    if (runner) runner->clean_up();
  } catch (const std::exception& error) {
    progress.warning(error.what());
  }
  return report;
}

}  // namespace slipway::scorecard
