#include "slipway/cluster/servers/steps.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <thread>

#include "slipway/base/hints.hpp"
#include "slipway/base/text/text.hpp"

namespace slipway::cluster {

using namespace std::chrono_literals;

/// A step's `wait`, under way.
class StepRunner::Wait {
 public:
  Wait(const Step& of, Clock::time_point since) : step{of}, began{since} {}

  void start(int exits, const Deadline& deadline) {
    exits_before = exits;
    ended_.emplace(make_pipe());
    thread_ = std::jthread{[this, deadline](const std::stop_token& stop) {
      try {
        step.wait(deadline.with_stop(stop));
      } catch (...) {
        failure_ = std::current_exception();
      }
      ended_->write.close();
    }};
  }

  /// Readable once it has ended.
  int fd() const { return ended_->read.get(); }

  /// Throws what it threw.
  void finish() {
    thread_.join();
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  }

  const Step& step;
  const Clock::time_point began;
  /// How many servers had ended when it last started.
  int exits_before = 0;

 private:
  std::optional<Pipe> ended_;
  std::exception_ptr failure_;
  std::jthread thread_;
};

void StepRunner::run(const std::vector<Step>& steps, const Deadline& deadline) {
  std::list<Wait> waits;
  while (true) {
    while (begin_due(steps, waits, deadline)) continue;
    if (waits.empty()) break;
    report(waits);

    auto fds = servers_.exit_fds();
    fds.insert(fds.end(), duties_.fds.begin(), duties_.fds.end());
    for (const auto& wait : waits) fds.push_back(wait.fd());
    wait_readable(fds, servers_.next_restart().with_stop(deadline.stop()));
    deadline.throw_if_cancelled();
    servers_.tend(ServerGroup::Phase::starting);
    if (duties_.attend) duties_.attend();
    for (auto& wait : waits) {
      if (wait_readable(wait.fd(), Deadline{0s})) conclude(wait, deadline);
    }
    waits.remove_if([this](const Wait& wait) { return completed_.contains(wait.step.name); });
  }
  for (const auto& step : steps) {
    if (!completed_.contains(step.name)) throw std::logic_error{"the step " + step.name + " can never begin"};
  }
}

bool StepRunner::is_due(const Step& step) const {
  return !completed_.contains(step.name) && std::ranges::all_of(step.after, [this](const std::string& name) {
    return completed_.contains(name);
  });
}

/// Begins the first step that is due, and returns whether there was one.
bool StepRunner::begin_due(const std::vector<Step>& steps, std::list<Wait>& waits, const Deadline& deadline) {
  const auto step = std::ranges::find_if(steps, [&](const Step& each) {
    return is_due(each) && std::ranges::none_of(waits, [&](const Wait& wait) { return &wait.step == &each; });
  });
  if (step == steps.end()) return false;
  const auto began = Clock::now();
  if (step->launch) step->launch(deadline);
  if (step->wait) {
    waits.emplace_back(*step, began).start(servers_.exits(), deadline);
  } else {
    complete(*step, began);
  }
  return true;
}

void StepRunner::conclude(Wait& wait, const Deadline& deadline) try {
  wait.finish();
  complete(wait.step, wait.began);
} catch (const TimedOut& error) {
  throw TimedOut{
      fmt::format("{} was not ready after {}: {}{}", wait.step.server, format_duration(deadline.timeout()),
                  error.message(), servers_.log_ending(wait.step.server)),
      hint_for(Cause::start_timed_out)};
} catch (const Error&) {
  // A request notices a server's death a moment before the kernel reports it.
  if (servers_.exits() == wait.exits_before) wait_readable(servers_.exit_fds(), deadline.at_most(200ms));
  for (servers_.tend(ServerGroup::Phase::starting); !servers_.has_all_servers();
       servers_.tend(ServerGroup::Phase::starting)) {
    wait_readable(servers_.exit_fds(), servers_.next_restart().with_stop(deadline.stop()));
  }
  if (servers_.exits() == wait.exits_before) throw;
  wait.start(servers_.exits(), deadline);
}

void StepRunner::complete(const Step& step, Clock::time_point began) {
  completed_.insert(step.name);
  timings_ += fmt::format("{:>6} ms {:>+6} ms  {}\n", (began - began_) / 1ms, (Clock::now() - began) / 1ms,
                          step.name);
}

void StepRunner::report(const std::list<Wait>& waits) {
  std::set<std::string> awaited;
  for (const auto& wait : waits) awaited.insert(wait.step.server);
  auto text = "waiting for " + join(std::vector<std::string>{awaited.begin(), awaited.end()}, ", ");
  if (std::exchange(last_report_, text) != text) progress_.status(std::move(text));
}

}  // namespace slipway::cluster
