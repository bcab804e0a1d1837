#pragma once

#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>

#include "slipway/base/duration.hpp"

namespace slipway::cli {

/// The last line of the terminal on standard error, with a spinner, what is under way, and for how long.
/// Thread-safe.
class StatusLine {
 public:
  StatusLine() = default;
  StatusLine(const StatusLine&) = delete;
  StatusLine& operator=(const StatusLine&) = delete;
  ~StatusLine() { clear(); }

  /// Keeps it on the screen until the next call.
  void show(std::string_view text);
  /// Call it before anything else is written to the terminal.
  void clear();

 private:
  void animate(const std::stop_token& stop);
  void draw();

  std::mutex mutex_;
  std::condition_variable_any shown_;
  std::string text_;
  Clock::time_point since_;
  bool is_drawn_ = false;
  std::jthread animator_;
};

}  // namespace slipway::cli
