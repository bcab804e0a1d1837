#include "slipway/net/socket/sockets.hpp"

#include <arpa/inet.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>
#include <array>

#include "slipway/base/error.hpp"
#include "slipway/base/handle.hpp"
#include "slipway/base/system_error.hpp"
#include "slipway/base/text/text.hpp"

namespace slipway::net {
namespace {

using namespace std::chrono_literals;

std::string without_brackets(const std::string& host) {
  return host.starts_with('[') && host.ends_with(']') ? host.substr(1, host.size() - 2) : host;
}

int type_for(Framing framing) {
  return (framing == Framing::stream ? SOCK_STREAM : SOCK_SEQPACKET) | SOCK_CLOEXEC;
}

int with_abstract_address(const std::string& name, const Fd& socket,
                          int (*call)(int, const sockaddr*, socklen_t)) {
  sockaddr_un address{.sun_family = AF_UNIX};
  name.copy(address.sun_path + 1, sizeof address.sun_path - 1);
  return call(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address);
}

/// Calls bind or connect.
int with_unix_address(const Path& path, const Fd& socket, int (*call)(int, const sockaddr*, socklen_t)) {
  const SocketPath name{path};
  sockaddr_un address{.sun_family = AF_UNIX};
  name.string().copy(address.sun_path, sizeof address.sun_path - 1);
  return call(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address);
}

bool connect_within(const Fd& socket, const sockaddr* address, socklen_t size, const Deadline& deadline) {
  const std::stop_callback interrupt{deadline.stop(), [&] { shutdown(socket.get(), SHUT_RDWR); }};
  const Duration left = std::clamp<Duration>(deadline.time() - Clock::now(), 1ms, 1min);
  timeval limit{.tv_sec = left / 1s, .tv_usec = left % 1s / 1us};
  setsockopt(socket.get(), SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
  deadline.throw_if_cancelled();
  const bool connected = connect(socket.get(), address, size) == 0;
  limit = {};
  setsockopt(socket.get(), SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
  return connected;
}

}  // namespace

Fd make_socket(int family, int type) {
  return Fd::checked(socket(family, type | SOCK_CLOEXEC, 0), "cannot make a socket");
}

bool bind_to(const Fd& socket, const SocketAddress& place) {
  const auto name = place.bytes();
  return bind(socket.get(), reinterpret_cast<const sockaddr*>(name.data()),
              static_cast<socklen_t>(name.size())) == 0;
}

bool serve_at(const Fd& socket, const SocketAddress& place) {
  int type = 0;
  socklen_t size = sizeof type;
  getsockopt(socket.get(), SOL_SOCKET, SO_TYPE, &type, &size);
  const int on = 1;
  // For UDP, this would let others share the port.
  if (type == SOCK_STREAM) setsockopt(socket.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  if (place.address.version() == IpVersion::v6)
    setsockopt(socket.get(), IPPROTO_IPV6, IPV6_V6ONLY, &on, sizeof on);
  return bind_to(socket, place) && (type != SOCK_STREAM || listen(socket.get(), SOMAXCONN) == 0);
}

int port_of(const Fd& socket) {
  sockaddr_in6 address{};  // an IPv4 address has its port in the same place
  socklen_t size = sizeof address;
  getsockname(socket.get(), reinterpret_cast<sockaddr*>(&address), &size);
  return ntohs(address.sin6_port);
}

void send_without_delay(const Fd& socket) {
  const int on = 1;
  setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
}

bool connect_tcp(const Fd& socket, const SocketAddress& target, const Deadline& deadline) {
  const auto name = target.bytes();
  return connect_within(socket, reinterpret_cast<const sockaddr*>(name.data()),
                        static_cast<socklen_t>(name.size()), deadline);
}

std::optional<Fd> dial(const std::string& host, int port, const Deadline& deadline) {
  const addrinfo wanted{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (getaddrinfo(without_brackets(host).c_str(), std::to_string(port).c_str(), &wanted, &found) != 0)
    return std::nullopt;
  const Handle<addrinfo, freeaddrinfo> addresses{found};
  for (const auto* each = found; each != nullptr; each = each->ai_next) {
    Fd socket{::socket(each->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0)};
    if (socket && connect_within(socket, each->ai_addr, each->ai_addrlen, deadline)) return socket;
  }
  return std::nullopt;
}

void start_listening(const ReservedPort& port) {
  if (listen(port.socket.get(), SOMAXCONN) != 0) {
    throw_system_error(fmt::format("cannot listen on 127.0.0.1:{}", port.number));
  }
}

ReservedPort reserve_port(int preferred) {
  auto socket = make_socket(AF_INET, SOCK_STREAM);
  const int on = 1;
  setsockopt(socket.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  if (!bind_to(socket, {IpAddress::of("127.0.0.1"), preferred})) {
    if (preferred != 0) return reserve_port();
    throw_system_error("cannot find a free port on 127.0.0.1");
  }
  const int port = port_of(socket);
  return {std::move(socket), port};
}

Fd listen_tcp(const std::string& address) {
  const auto colon = address.rfind(':');
  const auto port = parse_integer(address.substr(colon + 1)).value_or(-1);
  if (colon == std::string::npos || port < 0 || port > UINT16_MAX) {
    throw Error{fmt::format("\"{}\" is not an address to listen on", address),
                "write it like 127.0.0.1:8085 or :8085"};
  }
  auto host = without_brackets(address.substr(0, colon));
  const bool has_ipv6 = static_cast<bool>(Fd{socket(AF_INET6, SOCK_STREAM | SOCK_CLOEXEC, 0)});
  if (host.empty()) host = has_ipv6 ? "::" : "0.0.0.0";

  const addrinfo wanted{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int code = getaddrinfo(host.c_str(), std::to_string(port).c_str(), &wanted, &found); code != 0) {
    throw Error{fmt::format("cannot listen on {}: {}", address, gai_strerror(code))};
  }
  const Handle<addrinfo, freeaddrinfo> addresses{found};
  // As in Go, a name stands for its IPv4 address if it has one.
  for (auto* each = found; each != nullptr; each = each->ai_next) {
    if (each->ai_family == AF_INET) found = each;
  }
  auto listener = make_socket(found->ai_family, SOCK_STREAM);
  const int on = 1;
  const int off = 0;
  setsockopt(listener.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  setsockopt(listener.get(), IPPROTO_IPV6, IPV6_V6ONLY, &off, sizeof off);
  if (bind(listener.get(), found->ai_addr, found->ai_addrlen) != 0 ||
      listen(listener.get(), SOMAXCONN) != 0) {
    throw_system_error("cannot listen on " + address);
  }
  return listener;
}

std::pair<Fd, Fd> make_socket_pair(Framing framing) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, type_for(framing), 0, ends.data()) != 0) {
    throw_system_error("cannot make a socket");
  }
  return {Fd{ends[0]}, Fd{ends[1]}};
}

SocketPath::SocketPath(const Path& path)
    : directory_{open_file(absolute(path).parent_path(), O_PATH | O_DIRECTORY)},
      short_path_{fmt::format("/proc/self/fd/{}/{}", directory_.get(), path.filename().string())} {}

Fd listen_unix(const Path& path, Framing framing) {
  remove_tree(path);
  auto socket = make_socket(AF_UNIX, type_for(framing));
  if (with_unix_address(path, socket, bind) != 0 || listen(socket.get(), SOMAXCONN) != 0) {
    throw_system_error(fmt::format("cannot listen on {}", path.string()));
  }
  return socket;
}

std::optional<Fd> connect_unix(const Path& path, Framing framing) {
  auto socket = make_socket(AF_UNIX, type_for(framing));
  if (!path_exists(path) || with_unix_address(path, socket, connect) != 0) return std::nullopt;
  return socket;
}

void listen_abstract(const Fd& socket, const std::string& name) {
  if (with_abstract_address(name, socket, bind) != 0 || listen(socket.get(), SOMAXCONN) != 0) {
    throw_system_error("cannot listen on @" + name);
  }
}

void connect_abstract(const Fd& socket, const std::string& name) {
  if (with_abstract_address(name, socket, connect) != 0) throw_system_error("cannot reach @" + name);
}

}  // namespace slipway::net
