#pragma once

#include <functional>
#include <memory>

#include "slipway/base/fs/fd.hpp"
#include "slipway/net/socket/address.hpp"

namespace slipway::net {

/// Carries any number of TCP connections and UDP flows on one thread. Thread-safe.
class Forwarder {
 public:
  struct Route {
    SocketAddress target;
    /// Makes a socket for the target, in whichever network that is. What it throws ends one connection.
    std::function<Fd(int family, int type)> make_socket;
    /// Serve this process's user alone. For a listener on 127.0.0.1.
    bool is_private = false;
  };
  /// Closes the listener when it goes, which must be before the forwarder does. Connections go on.
  using Port = std::shared_ptr<void>;

  Forwarder();
  Forwarder(const Forwarder&) = delete;
  Forwarder& operator=(const Forwarder&) = delete;
  ~Forwarder();

  /// `listener` is a listening TCP socket, or a bound UDP one.
  [[nodiscard]] Port open(Fd listener, Route route);
  /// Copies between two connected sockets, half-closes included, until both directions have ended.
  void join(Fd one, Fd other);

 private:
  struct Loop;
  std::unique_ptr<Loop> loop_;
};

}  // namespace slipway::net
