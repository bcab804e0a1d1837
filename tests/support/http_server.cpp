#include "support/http_server.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <sys/socket.h>

#include <array>
#include <atomic>
#include <csignal>
#include <list>
#include <mutex>
#include <thread>

#include "slipway/base/error.hpp"
#include "slipway/base/system_error.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/net/socket/sockets.hpp"

namespace slipway::test {
namespace {

net::ReservedPort bind_to(const std::string& address, int port) {
  auto socket = net::make_socket(AF_INET, SOCK_STREAM);
  sockaddr_in place{.sin_family = AF_INET, .sin_port = htons(static_cast<std::uint16_t>(port))};
  inet_pton(AF_INET, address.c_str(), &place.sin_addr);
  if (bind(socket.get(), reinterpret_cast<const sockaddr*>(&place), sizeof place) != 0) {
    throw_system_error("cannot bind");
  }
  return {std::move(socket), port};
}

/// One accepted connection, encrypted or not.
class Peer {
 public:
  Peer(int socket, const std::optional<net::TlsServer>& tls) : socket_{socket} {
    if (tls) session_.emplace(*tls, socket);
  }

  HttpRequest receive() {
    return net::read_request(unread_, [this] { return read_more(); }, 64 * mebibyte);
  }

  void send(const HttpReply& reply) {
    auto head = fmt::format("HTTP/1.1 {} -\r\n", reply.status);
    for (const auto& [name, value] : reply.headers) head += fmt::format("{}: {}\r\n", name, value);
    if (!reply.stream) {
      return write(fmt::format("{}Content-Length: {}\r\n\r\n{}", head, reply.body.size(), reply.body));
    }
    write(head + "Transfer-Encoding: chunked\r\n\r\n");
    while (const auto piece = reply.stream()) {
      if (wait_readable(socket_, Deadline{Duration{}})) throw Error{"the client has left"};
      if (!piece->empty()) write(fmt::format("{:x}\r\n{}\r\n", piece->size(), *piece));
    }
    write("0\r\n\r\n");
  }

  void tunnel_to_loopback(std::string_view authority) {
    const auto port = static_cast<std::uint16_t>(parse_integer(cut(authority, ":").after).value_or(0));
    const sockaddr_in address{
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    const Fd upstream{::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
    if (connect(upstream.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) return;
    const std::array ends{socket_, upstream.get()};
    for (std::string bytes;; bytes.clear()) {
      if (wait_readable(ends, Deadline{}) == 0U) {
        if (!read_more()) return;
        write_all(upstream.get(), std::exchange(unread_, {}));
      } else {
        if (!read_some(upstream.get(), bytes)) return;
        write(bytes);
      }
    }
  }

 private:
  void write(std::string_view bytes) { session_ ? session_->write_all(bytes) : write_all(socket_, bytes); }
  bool read_more() {
    return session_ ? session_->read_some(unread_, Deadline{}) : read_some(socket_, unread_);
  }

  int socket_;
  std::optional<net::TlsSession> session_;
  std::string unread_;
};

}  // namespace

class HttpServer::Listener {
 public:
  Listener(Handler handler, const std::optional<net::Credential>& tls, int port, const std::string& address)
      : handler_{std::move(handler)},
        tls_{tls},
        port_{address == "127.0.0.1" ? net::reserve_port(port) : bind_to(address, port)} {
    listen(port_.socket.get(), SOMAXCONN);
    acceptor_ = std::thread{[this] { accept_all(); }};
  }
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  ~Listener() {
    stop_listening();
    acceptor_.join();
    for (const auto& [socket, thread] : connections_) shutdown(socket.get(), SHUT_RDWR);
  }

  void stop_listening() const { shutdown(port_.socket.get(), SHUT_RDWR); }
  int port() const { return port_.number; }
  bool encrypted() const { return tls_.has_value(); }
  std::vector<HttpRequest> requests() {
    const std::scoped_lock lock{mutex_};
    return requests_;
  }

 private:
  void accept_all() {
    sigset_t broken_pipe;
    sigemptyset(&broken_pipe);
    sigaddset(&broken_pipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &broken_pipe, nullptr);
    while (Fd socket{accept4(port_.socket.get(), nullptr, nullptr, SOCK_CLOEXEC)}) {
      const int number = socket.get();
      connections_.emplace_back(std::move(socket), [this, number] {
        try {
          converse(number);
        } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the client has left
        }
        shutdown(number, SHUT_RDWR);
      });
    }
  }

  void converse(int socket) {
    for (Peer peer{socket, tls_};;) {
      const auto request = peer.receive();
      {
        const std::scoped_lock lock{mutex_};
        requests_.push_back(request);
      }
      const auto reply = handler_(request);
      if (reply.hang_up) return;
      peer.send(reply);
      if (request.method == "CONNECT" && reply.status == 200) return peer.tunnel_to_loopback(request.target);
    }
  }

  Handler handler_;
  std::optional<net::TlsServer> tls_;
  net::ReservedPort port_;
  std::mutex mutex_;
  std::vector<HttpRequest> requests_;
  std::list<std::pair<Fd, std::jthread>> connections_;
  std::thread acceptor_;
};

HttpServer::HttpServer(Handler handler, const std::optional<net::Credential>& tls, int port,
                       const std::string& address)
    : listener_{std::make_unique<Listener>(std::move(handler), tls, port, address)} {}

HttpServer::~HttpServer() = default;

HttpServer::Handler HttpServer::files_in(Path root) {
  return [root = std::move(root)](const HttpRequest& request) -> HttpReply {
    const auto file = root / request.target.substr(1);
    return path_exists(file) ? HttpReply{.body = read_file(file)} : HttpReply{.status = 404};
  };
}

HttpServer::Handler HttpServer::in_turn(std::vector<HttpReply> replies) {
  return [replies = std::move(replies), next = std::make_shared<std::atomic<std::size_t>>()](
             const HttpRequest&) { return replies[std::min((*next)++, replies.size() - 1)]; };
}

void HttpServer::stop_listening() const {
  listener_->stop_listening();
}

int HttpServer::port() const {
  return listener_->port();
}

std::string HttpServer::url() const {
  return fmt::format("{}://127.0.0.1:{}", listener_->encrypted() ? "https" : "http", port());
}

std::vector<HttpRequest> HttpServer::requests() const {
  return listener_->requests();
}

}  // namespace slipway::test
