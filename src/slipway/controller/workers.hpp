#pragma once

#include <functional>
#include <thread>
#include <vector>

#include "slipway/controller/work_queue.hpp"

namespace slipway::controller {

/// A `WorkQueue` and the threads that serve it, which are started as they are needed. Destruction stops the
/// work in hand, and waits for it. Thread-safe.
class Workers {
 public:
  /// It may throw `Cancelled`, and nothing else.
  using Work = std::function<void(const std::string& key, const std::stop_token& stop)>;

  Workers(std::size_t most, Work work) : most_{most}, work_{std::move(work)} {}
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;
  ~Workers();

  void add(const std::string& key, Duration delay = {}) { queue_.add(key, delay); }

 private:
  void serve();
  void count_idle(int change);

  std::size_t most_;
  Work work_;
  WorkQueue queue_;
  std::stop_source stop_;
  std::mutex mutex_;
  int idle_ = 1;
  std::vector<std::jthread> helpers_;
  std::jthread first_{[this] { serve(); }};
};

}  // namespace slipway::controller
