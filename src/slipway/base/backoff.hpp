#pragma once

#include <algorithm>
#include <utility>

#include "slipway/base/deadline.hpp"
#include "slipway/base/error.hpp"

// Waiting for what cannot be watched. All of it throws `Cancelled` when the deadline's stop is requested.
namespace slipway {

/// The pause before another try: `first` after one failure, and twice as long after each further one.
constexpr Duration pause_after(int failures, Duration first, Duration longest) {
  constexpr int most_doublings = 20;
  return std::min(first * (1 << std::clamp(failures - 1, 0, most_doublings)), longest);
}

/// Pauses that double.
class Backoff {
 public:
  Backoff(Duration first, Duration longest) : first_{first}, longest_{longest} {}

  Duration next() { return pause_after(++pauses_, first_, longest_); }
  /// As `Deadline::pause_for`.
  bool pause(const Deadline& deadline) { return deadline.pause_for(next()); }
  void reset() { pauses_ = 0; }

 private:
  Duration first_;
  Duration longest_;
  int pauses_ = 0;
};

/// Calls `look` until its result is true or the deadline has passed, and at least once. Returns the last
/// result.
auto poll_until(Backoff backoff, const Deadline& deadline, const auto& look) {
  while (true) {
    auto result = look();
    if (result || !backoff.pause(deadline)) return result;
  }
}

/// Calls `attempt` until it returns. It lets a `Failure` through once the deadline has passed, or if that is
/// not one that `may_pass`.
template <class Failure = Error>
auto retry_until(Backoff backoff, const Deadline& deadline, const auto& attempt, const auto& may_pass) {
  while (true) {
    try {
      return attempt();
    } catch (const Failure& failure) {
      if (!may_pass(failure) || !backoff.pause(deadline)) throw;
    }
  }
}

/// The same, after any `Error`.
auto retry_until(Backoff backoff, const Deadline& deadline, const auto& attempt) {
  return retry_until(backoff, deadline, attempt, [](const Error&) { return true; });
}

/// Calls `attempt` again at once after a `Failure` that `may_pass`, and lets that of the last try through.
template <class Failure = Error>
auto retry_up_to(int most_tries, const auto& attempt, const auto& may_pass) {
  for (int tries = 1;; ++tries) {
    try {
      return attempt();
    } catch (const Failure& failure) {
      if (tries == most_tries || !may_pass(failure)) throw;
    }
  }
}

}  // namespace slipway
