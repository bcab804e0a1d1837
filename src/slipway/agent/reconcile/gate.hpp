#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <set>
#include <string>

#include "slipway/base/deadline.hpp"

namespace slipway::agent {

/// Lets only so many threads in at once under each name.
class Gate {
 public:
  /// Leaves when it is destroyed.
  using Ticket = std::shared_ptr<void>;

  explicit Gate(std::size_t width) : width_{width} {}

  /// Throws `Cancelled`.
  Ticket enter(const std::string& name, const std::stop_token& stop);
  /// Null if there is no room.
  Ticket try_enter(const std::string& name);

 private:
  Ticket admit(const std::string& name);

  std::size_t width_;
  std::mutex mutex_;
  std::condition_variable_any left_;
  std::multiset<std::string> inside_;
};

}  // namespace slipway::agent
