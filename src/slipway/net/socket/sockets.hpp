#pragma once

#include <optional>
#include <utility>

#include "slipway/base/fs/fd.hpp"
#include "slipway/base/fs/files.hpp"
#include "slipway/net/socket/address.hpp"

namespace slipway::net {

/// A loopback port that is bound but not listening. The kernel gives it to no one who asks for "any port",
/// yet a server that is told the number can bind it.
struct ReservedPort {
  Fd socket;
  int number = 0;
};

/// Reserves `preferred` if it is free, and otherwise any port. Throws `Error`.
ReservedPort reserve_port(int preferred = 0);

/// Makes a reserved port accept connections. Throws `Error`.
void start_listening(const ReservedPort& port);

/// Listens at "HOST:PORT", or with ":PORT" on every interface. Throws `Error`.
Fd listen_tcp(const std::string& address);

/// Packets are for fd_message.hpp.
enum class Framing { stream, packets };

std::pair<Fd, Fd> make_socket_pair(Framing framing = Framing::stream);

/// socket(2), closed on exec. Throws `Error`.
Fd make_socket(int family, int type);

// Both fail by setting `errno`. The second also makes a stream's socket accept connections.
bool bind_to(const Fd& socket, const SocketAddress& place);
bool serve_at(const Fd& socket, const SocketAddress& place);
/// The port that a socket is bound to.
int port_of(const Fd& socket);
/// Turns off Nagle's algorithm, as a relay must. It does nothing to a socket that is not TCP's.
void send_without_delay(const Fd& socket);

/// Returns false if that fails, or takes until the deadline.
bool connect_tcp(const Fd& socket, const SocketAddress& target, const Deadline& deadline);
/// Connects to a host by name or address, trying each of its addresses. Nothing if none answers.
std::optional<Fd> dial(const std::string& host, int port, const Deadline& deadline);

/// A short name for a Unix socket, whose address holds only 107 bytes. Valid while the object lives.
class SocketPath {
 public:
  explicit SocketPath(const Path& path);

  const std::string& string() const { return short_path_; }

 private:
  Fd directory_;
  std::string short_path_;
};

/// Replaces a socket left at `path`. Throws `Error`.
Fd listen_unix(const Path& path, Framing framing = Framing::stream);

/// Nothing if no one listens there.
std::optional<Fd> connect_unix(const Path& path, Framing framing = Framing::stream);

// A socket in the abstract namespace, which belongs to a network and not to a file system. Both take a Unix
// socket of that network, and throw `Error`.
void listen_abstract(const Fd& socket, const std::string& name);
void connect_abstract(const Fd& socket, const std::string& name);

}  // namespace slipway::net
