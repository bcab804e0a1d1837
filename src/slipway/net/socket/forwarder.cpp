#include "slipway/net/socket/forwarder.hpp"

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <unistd.h>

#include <array>
#include <future>
#include <map>
#include <thread>

#include "slipway/net/socket/peer_user.hpp"
#include "slipway/net/socket/sockets.hpp"

// Asio only waits. Each object below is kept alive by its pending waits, and so goes with the last.
namespace slipway::net {
namespace {

using namespace std::chrono_literals;
namespace asio = boost::asio;

constexpr auto udp_idle_time = 3min;
using Buffer = std::array<char, 65536>;

bool would_block() {
  return errno == EAGAIN || errno == EINTR;
}

class AsyncSocket {
 public:
  AsyncSocket(asio::io_context& loop, Fd socket) : socket_{std::move(socket)}, waiter_{loop, socket_.get()} {
    waiter_.native_non_blocking(true);
    send_without_delay(socket_);
  }
  AsyncSocket(const AsyncSocket&) = delete;
  AsyncSocket& operator=(const AsyncSocket&) = delete;
  ~AsyncSocket() { close(); }

  const Fd& fd() const { return socket_; }
  int get() const { return socket_.get(); }

  /// Drops the waits.
  void close() {
    if (socket_) waiter_.release();
    socket_.close();
  }

  void when_readable(std::function<void()> then) { when(Waiter::wait_read, std::move(then)); }
  void when_writable(std::function<void()> then) { when(Waiter::wait_write, std::move(then)); }

  /// Does not wait for a stream to be established.
  bool connect_to(const SocketAddress& target) const {
    const auto name = target.bytes();
    return connect(get(), reinterpret_cast<const sockaddr*>(name.data()),
                   static_cast<socklen_t>(name.size())) == 0 ||
           errno == EINPROGRESS;
  }

 private:
  using Waiter = asio::posix::stream_descriptor;

  void when(Waiter::wait_type event, std::function<void()> then) {
    waiter_.async_wait(event, [this, then = std::move(then)](const boost::system::error_code& error) {
      if (!error && socket_) then();
    });
  }

  Fd socket_;
  Waiter waiter_;
};

using SharedSocket = std::shared_ptr<AsyncSocket>;

/// One direction of a connection. It holds bytes only while the receiver is slower than the sender.
class Pump : public std::enable_shared_from_this<Pump> {
 public:
  Pump(SharedSocket from, SharedSocket to) : from_{std::move(from)}, to_{std::move(to)} {}

  static void join(const SharedSocket& one, const SharedSocket& other) {
    std::make_shared<Pump>(one, other)->receive();
    if (other->fd()) std::make_shared<Pump>(other, one)->receive();
  }

 private:
  void receive() {
    Buffer buffer;
    const auto size = recv(from_->get(), buffer.data(), buffer.size(), 0);
    if (size > 0) return pass_on({buffer.data(), static_cast<std::size_t>(size)});
    if (size == 0) return end();
    would_block() ? await_more() : reset();
  }

  void pass_on(std::string_view bytes) {
    const auto sent = send(to_->get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0 && !would_block()) return end();
    if (sent > 0) bytes.remove_prefix(sent);
    if (bytes.empty()) return await_more();
    to_->when_writable([self = shared_from_this(), rest = std::string{bytes}] { self->pass_on(rest); });
  }

  void await_more() {
    from_->when_readable([self = shared_from_this()] { self->receive(); });
  }

  /// The other direction may still hold a last answer.
  void end() const { shutdown(to_->get(), SHUT_WR); }

  /// What was cut short must not look complete.
  void reset() const {
    const linger at_once{.l_onoff = 1};
    setsockopt(to_->get(), SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
    to_->close();
    from_->close();
  }

  SharedSocket from_;
  SharedSocket to_;
};

class Listener : public std::enable_shared_from_this<Listener> {
 public:
  Listener(asio::io_context& loop, Fd socket, Forwarder::Route route)
      : loop_{loop}, socket_{loop, std::move(socket)}, route_{std::move(route)}, timer_{loop} {
    socklen_t size = sizeof type_;
    getsockopt(socket_.get(), SOL_SOCKET, SO_TYPE, &type_, &size);
  }

  void listen() {
    socket_.when_readable(
        [self = shared_from_this()] { self->type_ == SOCK_STREAM ? self->accept() : self->receive(); });
  }

  void close() {
    socket_.close();
    timer_.cancel();
    for (const auto& [client, flow] : std::exchange(flows_, {})) flow.socket->close();
  }

 private:
  /// The datagrams of one client, and the answers to them.
  struct Flow {
    SharedSocket socket;
    Clock::time_point last_use;
    Clock::time_point last_check;
  };

  /// Null if that fails.
  SharedSocket reach_target() const try {
    auto socket =
        std::make_shared<AsyncSocket>(loop_, route_.make_socket(route_.target.address.family(), type_));
    return socket->connect_to(route_.target) ? socket : nullptr;
  } catch (const std::exception&) {
    return nullptr;
  }

  void accept() {
    Fd client{accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC)};
    if (!client && !would_block()) return after(20ms, &Listener::listen);  // out of descriptors, for now
    listen();
    if (!client || (route_.is_private && peer_user(client) != geteuid())) return;
    if (const auto server = reach_target()) {
      server->when_writable([server, client = std::make_shared<AsyncSocket>(loop_, std::move(client))] {
        Pump::join(client, server);
      });
    }
  }

  void receive() {
    listen();
    Buffer buffer;
    sockaddr_in6 sender{};  // an IPv4 address has its port in the same place
    socklen_t sender_size = sizeof sender;
    const auto size = recvfrom(socket_.get(), buffer.data(), buffer.size(), 0,
                               reinterpret_cast<sockaddr*>(&sender), &sender_size);
    if (size < 0) return;
    const std::string client{reinterpret_cast<const char*>(&sender), sender_size};
    const auto known = flows_.find(client);
    // Another user may take a port that the owner has given up. But to ask each time would take too long.
    const bool needs_check =
        route_.is_private && (known == flows_.end() || Clock::now() - known->second.last_check > 100ms);
    if (needs_check && udp_port_user(ntohs(sender.sin6_port)) != geteuid()) return;
    if (known == flows_.end() && !begin_flow(client)) return;
    auto& flow = flows_.at(client);
    if (needs_check) flow.last_check = Clock::now();
    flow.last_use = Clock::now();
    send(flow.socket->get(), buffer.data(), size, 0);
  }

  bool begin_flow(const std::string& client) {
    const auto server = reach_target();
    if (!server) return false;
    if (flows_.empty()) after(udp_idle_time, &Listener::drop_idle_flows);
    flows_[client].socket = server;
    await_answer(client, server);
    return true;
  }

  void await_answer(const std::string& client, const SharedSocket& server) {
    server->when_readable([self = shared_from_this(), client, server] { self->answer(client, server); });
  }

  void answer(const std::string& client, const SharedSocket& server) {
    await_answer(client, server);
    Buffer buffer;
    const auto size = recv(server->get(), buffer.data(), buffer.size(), 0);
    if (size < 0) return;
    flows_.at(client).last_use = Clock::now();
    sendto(socket_.get(), buffer.data(), size, 0, reinterpret_cast<const sockaddr*>(client.data()),
           static_cast<socklen_t>(client.size()));
  }

  void drop_idle_flows() {
    std::erase_if(flows_, [](const auto& each) {
      const bool is_idle = Clock::now() - each.second.last_use >= udp_idle_time;
      if (is_idle) each.second.socket->close();
      return is_idle;
    });
    if (!flows_.empty()) after(udp_idle_time, &Listener::drop_idle_flows);
  }

  void after(Duration pause, void (Listener::*then)()) {
    timer_.expires_after(pause);
    timer_.async_wait([self = shared_from_this(), then](const boost::system::error_code& error) {
      if (!error && self->socket_.fd()) std::invoke(then, self);
    });
  }

  asio::io_context& loop_;
  AsyncSocket socket_;
  Forwarder::Route route_;
  int type_ = 0;
  asio::steady_timer timer_;
  std::map<std::string, Flow> flows_;
};

}  // namespace

struct Forwarder::Loop {
  void run() {
    const auto busy = asio::make_work_guard(context);
    while (!context.stopped()) {
      try {
        context.run();
      } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): one peer sees its connection close
      }
    }
  }

  asio::io_context context;
  std::jthread thread{[this] { run(); }};
};

Forwarder::Forwarder() : loop_{std::make_unique<Loop>()} {}

Forwarder::~Forwarder() {
  loop_->context.stop();
}

Forwarder::Port Forwarder::open(Fd listener, Route route) {
  auto& context = loop_->context;
  const auto port = std::make_shared<Listener>(context, std::move(listener), std::move(route));
  asio::post(context, [port] { port->listen(); });
  return {port.get(), [port, &context](void*) {
            const auto closed = std::make_shared<std::promise<void>>();
            asio::post(context, [port, closed] {
              port->close();
              closed->set_value();
            });
            closed->get_future().wait();
          }};
}

void Forwarder::join(Fd one, Fd other) {
  auto& context = loop_->context;
  asio::post(context,
             [one = std::make_shared<AsyncSocket>(context, std::move(one)),
              other = std::make_shared<AsyncSocket>(context, std::move(other))] { Pump::join(one, other); });
}

}  // namespace slipway::net
