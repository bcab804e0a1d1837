#pragma once

#include <optional>
#include <string>

#include "slipway/base/error.hpp"
#include "slipway/base/fs/fd.hpp"
#include "slipway/base/progress.hpp"
#include "slipway/document/fields.hpp"

// Slipway's processes exchange JSON objects over sockets, one to a line, each with a "type". Between a
// cluster's owner and its supervisor they are:
//
//   owner       start {protocol, request, timeoutMs, attached}   the first message
//   supervisor  progress {kind, text}    any number of times
//   supervisor  resolved                 it has the programs and the directory, and the timeout begins
//   supervisor  ready
//   supervisor  failed {message, hint}   in place of those two, or later if the cluster dies
//   owner       ping                     answered with "alive" while requests can be served, else with "down"
//   owner       release {directory}      it is to outlive this socket, as the named cluster there
//   supervisor  released
//
// The cluster goes when the socket closes unreleased. control.hpp has what any other process can ask.
namespace slipway::cluster {

constexpr int protocol_version = 3;

/// The descriptor on which a supervisor or a pool hears the process that started it.
constexpr int owner_socket_fd = 3;

/// Whether this process was started so.
bool has_owner();

struct Message {
  std::string type;
  Json body;

  /// Throws `Error` unless it is an object with a type.
  static Message parse(std::string_view text);

  Fields fields() const { return Fields{body}; }
  /// Throws the `Error` of a "failed", and one for any other type but `wanted`.
  void require_type(std::string_view wanted) const;
};

class Channel {
 public:
  explicit Channel(Fd socket) : socket_{std::move(socket)} {}

  int fd() const { return socket_.get(); }

  /// Both return false if the other side has gone.
  bool send(std::string_view type, JsonObject body = {}) const;
  bool send_failure(const Error& error) const;
  /// Nothing once the other side has closed. Throws `Error` for what is no message, `TimedOut` and
  /// `Cancelled`.
  std::optional<Message> receive(const Deadline& deadline);
  /// Passes progress on until a message of this type comes, and returns false if the other side closes first.
  /// Throws as `Message::require_type` does.
  bool await(std::string_view type, const Progress& progress, const Deadline& deadline);
  /// Sends progress, for as long as this object lives.
  Progress progress() const;

  /// Makes the other side see the end, even if a forked process still holds a copy of this one.
  void hang_up() const;

 private:
  Fd socket_;
  std::string unread_;
};

}  // namespace slipway::cluster
