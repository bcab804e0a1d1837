#pragma once

#include <functional>
#include <string>
#include <vector>

#include "slipway/base/progress.hpp"
#include "slipway/cluster/servers/group.hpp"

namespace slipway::cluster {

/// One part of a start. Either function may be empty.
struct Step {
  std::string name;
  /// The names of the steps that must have ended before this one begins.
  std::vector<std::string> after;
  /// Runs first, on the thread that owns the servers, and holds up all other steps meanwhile.
  std::function<void(const Deadline&)> launch;
  /// Runs on a thread of its own. If it fails while a server is being restarted, it is called again.
  std::function<void(const Deadline&)> wait;
  /// The program that is to blame if `wait` times out.
  std::string server;
};

/// What else the servers' thread must see to during a start.
struct Duties {
  std::vector<int> fds;
  /// Called when one of `fds` may be readable. What it throws ends the start.
  std::function<void()> attend;
};

/// Runs each step as soon as it can, and tends the servers meanwhile.
class StepRunner {
 public:
  StepRunner(ServerGroup& servers, Progress progress, Duties duties = {})
      : servers_{servers}, progress_{std::move(progress)}, duties_{std::move(duties)} {}

  /// Returns when all have ended. Those that an earlier call has completed are passed over. Throws as
  /// `ServerGroup::tend` does, or a step's error, and after a timeout one that quotes the log of the step's
  /// server.
  void run(const std::vector<Step>& steps, const Deadline& deadline);

  /// A line for each completed step, with when it began and how long it took.
  const std::string& timings() const { return timings_; }

 private:
  class Wait;

  bool is_due(const Step& step) const;
  bool begin_due(const std::vector<Step>& steps, std::list<Wait>& waits, const Deadline& deadline);
  void conclude(Wait& wait, const Deadline& deadline);
  void complete(const Step& step, Clock::time_point began);
  void report(const std::list<Wait>& waits);

  ServerGroup& servers_;
  Progress progress_;
  Duties duties_;
  Clock::time_point began_ = Clock::now();
  std::set<std::string> completed_;
  std::string timings_;
  std::string last_report_;
};

}  // namespace slipway::cluster
