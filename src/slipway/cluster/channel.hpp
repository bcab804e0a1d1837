#pragma once

#include <optional>
#include <string>

#include "slipway/base/fd.hpp"
#include "slipway/document/json.hpp"

// An owner and its supervisor exchange JSON objects over a socket, one to a line, each with a "type":
//
//   owner       start {protocol, spec, timeoutMs}   the first message
//   supervisor  step {kind, text}                   any number of times
//   supervisor  ready
//   supervisor  failed {message, hint}              in place of ready, or later if a server dies
//   owner       release                             for a named cluster: it is to outlive this socket
//   supervisor  released
//
// The cluster stops when the socket closes unreleased. After release, whoever connects to the control socket
// in the cluster's directory can send "stop", or "ping" to be told "alive".
namespace slipway::cluster {

constexpr int protocol_version = 1;

/// The descriptors that a supervisor is started with.
constexpr int owner_socket_fd = 3;
constexpr int directory_lock_fd = 4;

class Channel {
 public:
  explicit Channel(Fd socket) : socket_{std::move(socket)} {}

  int fd() const { return socket_.get(); }

  /// Returns false if the other side has gone.
  bool send(std::string_view type, JsonObject message = {}) const;
  /// Nothing once the other side has closed. Throws `TimedOut` and `Cancelled`.
  std::optional<Json> receive(const Deadline& deadline);

  /// Makes the other side see the end, even if a forked process still holds a copy of this one.
  void hang_up() const;

 private:
  Fd socket_;
  std::string unread_;
};

}  // namespace slipway::cluster
