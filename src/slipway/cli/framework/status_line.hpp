#pragma once

#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>

#include "slipway/base/duration.hpp"

namespace slipway::cli {

/// Says on standard error what is under way, and for how long. A terminal gets one live line with a spinner,
/// and anything else a plain line now and then. Thread-safe.
class StatusLine {
 public:
  explicit StatusLine(bool is_live) : is_live_{is_live} {}
  StatusLine(const StatusLine&) = delete;
  StatusLine& operator=(const StatusLine&) = delete;
  ~StatusLine() { clear(); }

  /// It holds until the next call. An empty one clears the line.
  void show(std::string_view text);
  /// Call it before anything else is written to the terminal.
  void clear();

 private:
  void animate(const std::stop_token& stop);
  void draw();

  const bool is_live_;
  std::mutex mutex_;
  std::condition_variable_any shown_;
  std::string text_;
  Clock::time_point since_;
  bool is_drawn_ = false;
  std::jthread animator_;
};

}  // namespace slipway::cli
