#include "slipway/base/deadline.hpp"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <utility>

#include "slipway/base/error.hpp"

namespace slipway {
namespace {

// Far enough to mean "never", and near enough that clock arithmetic cannot overflow.
constexpr Duration forever = std::chrono::years{100};

}  // namespace

Deadline::Deadline(std::stop_token stop) : Deadline{forever, std::move(stop)} {}

Deadline::Deadline(Duration timeout, std::stop_token stop)
    : time_{Clock::now() + std::min(timeout, forever)}, timeout_{timeout}, stop_{std::move(stop)} {}

Deadline Deadline::at_most(Duration timeout) const {
  const Deadline other{timeout, stop_};
  return other.time_ < time_ ? other : *this;
}

Deadline Deadline::with_stop(std::stop_token stop) const {
  Deadline other = *this;
  other.stop_ = std::move(stop);
  return other;
}

void Deadline::throw_if_cancelled() const {
  if (stop_.stop_requested()) throw Cancelled{};
}

bool Deadline::pause_for(Duration pause) const {
  std::mutex mutex;
  std::unique_lock lock{mutex};
  std::condition_variable_any{}.wait_until(lock, stop_, at_most(pause).time_, [] { return false; });
  throw_if_cancelled();
  return !expired();
}

}  // namespace slipway
