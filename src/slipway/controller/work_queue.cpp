#include "slipway/controller/work_queue.hpp"

#include <algorithm>

namespace slipway::controller {

void WorkQueue::add(const std::string& key, Duration delay) {
  const std::scoped_lock lock{mutex_};
  const auto asked = Clock::now() + delay;
  auto& time = due_.try_emplace(key, asked).first->second;
  line_.erase({time, key});
  time = std::min(time, asked);
  if (!out_.contains(key)) line_.emplace(time, key);
  ++changes_;
  changed_.notify_all();
}

std::optional<std::string> WorkQueue::take(const std::stop_token& stop) {
  std::unique_lock lock{mutex_};
  while (!stop.stop_requested()) {
    const auto has_changed = [this, seen = changes_] { return changes_ != seen; };
    if (line_.empty()) {
      changed_.wait(lock, stop, has_changed);
    } else if (const auto time = line_.begin()->first; time > Clock::now()) {
      changed_.wait_until(lock, stop, time, has_changed);
    } else {
      auto key = line_.extract(line_.begin()).value().second;
      due_.erase(key);
      out_.insert(key);
      return key;
    }
  }
  return std::nullopt;
}

void WorkQueue::done(const std::string& key) {
  const std::scoped_lock lock{mutex_};
  out_.erase(key);
  if (const auto again = due_.find(key); again != due_.end()) line_.emplace(again->second, key);
  ++changes_;
  changed_.notify_all();
}

}  // namespace slipway::controller
