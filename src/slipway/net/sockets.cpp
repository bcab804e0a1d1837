#include "slipway/net/sockets.hpp"

#include <arpa/inet.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <array>

#include "slipway/base/error.hpp"

namespace slipway::net {
namespace {

Fd make_socket(int family) {
  return Fd::checked(socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0), "cannot make a socket");
}

/// Calls bind or connect.
int with_unix_address(const Path& path, const Fd& socket, int (*call)(int, const sockaddr*, socklen_t)) {
  const SocketPath name{path};
  sockaddr_un address{.sun_family = AF_UNIX};
  name.string().copy(address.sun_path, sizeof address.sun_path - 1);
  return call(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address);
}

}  // namespace

ReservedPort reserve_port(int preferred) {
  auto socket = make_socket(AF_INET);
  const int on = 1;
  setsockopt(socket.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  sockaddr_in address{.sin_family = AF_INET,
                      .sin_port = htons(static_cast<std::uint16_t>(preferred)),
                      .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  if (bind(socket.get(), reinterpret_cast<sockaddr*>(&address), size) != 0) {
    if (preferred != 0) return reserve_port();
    throw_system_error("cannot find a free port on 127.0.0.1");
  }
  getsockname(socket.get(), reinterpret_cast<sockaddr*>(&address), &size);
  return {std::move(socket), ntohs(address.sin_port)};
}

std::pair<Fd, Fd> make_socket_pair() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw_system_error("cannot make a socket");
  }
  return {Fd{ends[0]}, Fd{ends[1]}};
}

SocketPath::SocketPath(const Path& path)
    : directory_{open_file(absolute(path).parent_path(), O_PATH | O_DIRECTORY)},
      short_path_{fmt::format("/proc/self/fd/{}/{}", directory_.get(), path.filename().string())} {}

Fd listen_unix(const Path& path) {
  remove_tree(path);
  auto socket = make_socket(AF_UNIX);
  if (with_unix_address(path, socket, bind) != 0 || listen(socket.get(), SOMAXCONN) != 0) {
    throw_system_error(fmt::format("cannot listen on {}", path.string()));
  }
  return socket;
}

std::optional<Fd> connect_unix(const Path& path) {
  auto socket = make_socket(AF_UNIX);
  if (!path_exists(path) || with_unix_address(path, socket, connect) != 0) return std::nullopt;
  return socket;
}

}  // namespace slipway::net
