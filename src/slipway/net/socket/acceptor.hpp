#pragma once

#include <atomic>
#include <functional>
#include <list>
#include <stop_token>
#include <string_view>
#include <thread>

#include "slipway/base/fs/fd.hpp"

namespace slipway::net {

/// Serves each connection of a listening socket on a thread of its own. Destruction asks all to stop, and
/// waits for them.
class Acceptor {
 public:
  /// What it throws ends that connection alone.
  using Handler = std::function<void(const Fd& connection, const std::stop_token& stop)>;

  Acceptor(Fd listener, Handler handler);

 private:
  struct Conversation {
    std::atomic<bool> over = false;
    std::jthread thread;
  };

  void accept_all(const std::stop_token& stop) const;
  void converse(Fd connection, const std::stop_token& stop) const;

  Fd listener_;
  Handler handler_;
  std::jthread thread_;
};

}  // namespace slipway::net
