#include "slipway/controller/workers.hpp"

#include <algorithm>

#include "slipway/base/error.hpp"

namespace slipway::controller {

Workers::~Workers() {
  stop_.request_stop();
  const std::scoped_lock lock{mutex_};  // after this, no helper is added
}

void Workers::serve() try {
  const auto stop = stop_.get_token();
  while (const auto key = queue_.take(stop)) {
    count_idle(-1);
    work_(*key, stop);
    queue_.done(*key);
    count_idle(1);
  }
} catch (const Cancelled&) {  // NOLINT(bugprone-empty-catch): this is how it ends
}

/// The last to take up work starts another, to wait for the next.
void Workers::count_idle(int change) {
  const std::scoped_lock lock{mutex_};
  idle_ += change;
  if (idle_ > 0 || helpers_.size() + 1 >= most_ || stop_.stop_requested()) return;
  try {
    helpers_.emplace_back([this] { serve(); });
    ++idle_;
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): fewer threads do the same work
  }
}

}  // namespace slipway::controller
