#include <fmt/core.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <thread>

#include "slipway/kube/pod.hpp"
#include "slipway/kube/pod/channels.hpp"
#include "slipway/net/socket/acceptor.hpp"
#include "slipway/net/socket/peer_user.hpp"
#include "slipway/net/socket/sockets.hpp"

namespace slipway::kube {
namespace {

using namespace std::chrono_literals;

enum ForwardStream : unsigned char { data, failure };

constexpr auto patience_after_half_close = 30s;

/// One local connection, in a WebSocket of its own.
class Tunnel {
 public:
  Tunnel(Channels channels, const Fd& local) : channels_{std::move(channels)}, local_{local} {}

  void run(const std::stop_token& stop) {
    const std::stop_callback pass_on{stop, [this] { ended_.request_stop(); }};
    const std::stop_callback unblock{ended_.get_token(), [this] { shutdown(local_.get(), SHUT_RDWR); }};
    const std::jthread sender{[this](const std::stop_token& done) { send_all(Deadline{done}); }};
    receive_all(Deadline{ended_.get_token()});
  }

 private:
  void send_all(const Deadline& deadline) try {
    for (std::string bytes; wait_readable(local_.get(), deadline) && read_some(local_.get(), bytes);
         bytes.clear()) {
      channels_.send(data, bytes, deadline);
    }
    do {
      heard_ = false;
      deadline.pause_for(patience_after_half_close);
    } while (heard_);
    ended_.request_stop();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the receiving side sees the same end
  }

  void receive_all(const Deadline& deadline) {
    // Each stream begins with the port's number.
    std::array<std::size_t, 2> preamble_left{2, 2};
    while (const auto message = channels_.receive(deadline)) {
      if (message->channel > failure) continue;
      auto& left = preamble_left.at(message->channel);
      const auto skipped = std::min(left, message->bytes.size());
      left -= skipped;
      const auto bytes = std::string_view{message->bytes}.substr(skipped);
      if (message->channel == failure && !bytes.empty()) throw Error{std::string{bytes}};
      heard_ = true;
      if (!deliver(bytes)) return;
    }
  }

  bool deliver(std::string_view bytes) const try {
    write_all(local_.get(), bytes);
    return true;
  } catch (const Error&) {
    return false;  // the client has left
  }

  Channels channels_;
  const Fd& local_;
  std::stop_source ended_;
  std::atomic<bool> heard_ = false;
};

/// Every user can reach loopback, and the tunnel carries its owner's rights in the cluster.
void require_owner(const Fd& connection) {
  const auto user = net::peer_user(connection);
  if (!user) throw Error{"refused a connection that was closed before its user could be checked"};
  if (*user != geteuid()) throw Error{fmt::format("refused a connection of another user, {}", *user)};
}

net::ReservedPort listen_on(int wanted) {
  auto port = net::reserve_port(wanted);
  if (wanted != 0 && port.number != wanted) {
    throw Error{fmt::format("cannot listen on 127.0.0.1:{}", wanted), "choose another port, or 0 for any"};
  }
  net::start_listening(port);
  return port;
}

}  // namespace

struct PortForward::State {
  State(net::ReservedPort listening, net::Acceptor::Handler handler)
      : port{listening.number}, acceptor{std::move(listening.socket), std::move(handler)} {}

  int port;
  net::Acceptor acceptor;
};

PortForward::PortForward(std::unique_ptr<State> state) : state_{std::move(state)} {}
PortForward::PortForward(PortForward&&) noexcept = default;
PortForward& PortForward::operator=(PortForward&&) noexcept = default;
PortForward::~PortForward() = default;

int PortForward::local_port() const {
  return state_->port;
}

PortForward Pod::forward_port(int pod_port, const ForwardOptions& options) const {
  const auto context = fmt::format("cannot forward to port {} of {}", pod_port, describe());
  try {
    if (pod_port < 1 || pod_port > 65535) throw Error{"a port is a number from 1 to 65535"};
    const auto pod = client_->request({.path = builtin::pods().path(namespace_, name_)}, Deadline{1min});
    if (const auto phase = text_at(pod, {"status", "phase"}); phase != "Running") {
      throw Error{"it is " + phase, "wait until it runs"};
    }

    const auto serve =
        [client = client_, context, progress = options.progress,
         call = Call{.path = path_to("portforward"), .query = {{"ports", std::to_string(pod_port)}}}](
            const Fd& local, const std::stop_token& stop) {
          try {
            require_owner(local);
            Tunnel{Channels{*client, call, Deadline{1min, stop}}, local}.run(stop);
          } catch (const Error& error) {
            progress.warning(context + ": " + error.message());
          }
        };
    return PortForward{std::make_unique<PortForward::State>(listen_on(options.local_port), serve)};
  } catch (Error& error) {
    error.add_context(context);
    throw;
  }
}

}  // namespace slipway::kube
