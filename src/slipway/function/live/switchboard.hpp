#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "slipway/net/socket/acceptor.hpp"

namespace slipway::function {

/// Passes connections on to a server of this host's loopback, which can change. An HTTP/1 connection changes
/// over between two requests, and outlasts the old server. Any other stays with its server. Thread-safe.
class Switchboard {
 public:
  struct Backend {
    explicit Backend(int number) : port{number} {}

    const int port;
    /// The requests to which it has not begun its answer.
    std::atomic<int> unanswered = 0;
    /// It was told to end, and closes its idle connections for that reason alone.
    std::atomic<bool> is_ending = false;
  };

  explicit Switchboard(Fd listener);

  /// Once this returns, no request begins on the former one.
  void lead_to(std::shared_ptr<Backend> backend);

 private:
  class Line;

  /// Counts a request on the present one. Null if there is none.
  std::shared_ptr<Backend> begin_request();
  void serve(const Fd& client, const std::stop_token& stop);

  std::mutex mutex_;
  std::shared_ptr<Backend> backend_;
  net::Acceptor acceptor_;
};

}  // namespace slipway::function
