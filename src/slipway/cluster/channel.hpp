#pragma once

#include <optional>
#include <string>

#include "slipway/base/fs/fd.hpp"
#include "slipway/base/progress.hpp"
#include "slipway/document/json.hpp"

// An owner and its supervisor exchange JSON objects over a socket, one to a line, each with a "type":
//
//   owner       start {protocol, spec, timeoutMs...} the first message
//   supervisor  step {kind, text}                   any number of times
//   supervisor  ready
//   supervisor  failed {message, hint}              in place of ready, or later if the cluster dies
//   owner       ping                                answered with "alive" while requests can be served
//   owner       release {directory}                 it is to outlive this socket, as the named cluster there
//   supervisor  released
//
// The cluster stops when the socket closes unreleased. Whoever connects to the control socket in the
// cluster's directory can send one message:
//
//   ping                as above
//   status              answered with status {controllers, restarts}
//   stop {graceMs}      pods get so long to shut down. One with no time cuts that of an earlier one short
namespace slipway::cluster {

constexpr int protocol_version = 2;

/// The descriptors that a supervisor is started with.
constexpr int owner_socket_fd = 3;
constexpr int directory_lock_fd = 4;

/// Whether this process was started so.
bool has_owner();

class Channel {
 public:
  explicit Channel(Fd socket) : socket_{std::move(socket)} {}

  int fd() const { return socket_.get(); }

  /// Returns false if the other side has gone.
  bool send(std::string_view type, JsonObject message = {}) const;
  /// Nothing once the other side has closed. Throws `TimedOut` and `Cancelled`.
  std::optional<Json> receive(const Deadline& deadline);
  /// Passes steps on until a message of this type comes, and returns false if the other side closes first.
  /// Also throws the `Error` of a "failed".
  bool await(std::string_view type, const Progress& progress, const Deadline& deadline);
  /// Sends steps, for as long as this object lives.
  Progress progress() const;

  /// Makes the other side see the end, even if a forked process still holds a copy of this one.
  void hang_up() const;

 private:
  Fd socket_;
  std::string unread_;
};

}  // namespace slipway::cluster
