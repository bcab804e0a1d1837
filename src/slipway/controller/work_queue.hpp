#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <stop_token>
#include <string>

#include "slipway/base/duration.hpp"

namespace slipway::controller {

/// Keys that need work. A key that is added many times waits once, and is with one worker at a time: added
/// while it is out, it is handed out again after `done`. Thread-safe.
class WorkQueue {
 public:
  void add(const std::string& key, Duration delay = {});
  /// Blocks for the key that is due first. Nothing after a stop request.
  std::optional<std::string> take(const std::stop_token& stop);
  void done(const std::string& key);

 private:
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::size_t changes_ = 0;
  std::map<std::string, Clock::time_point> due_;
  /// Those of `due_` that are not out.
  std::set<std::pair<Clock::time_point, std::string>> line_;
  std::set<std::string> out_;
};

}  // namespace slipway::controller
