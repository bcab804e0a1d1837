#include "slipway/cluster/supervisor/control_server.hpp"

#include <sys/eventfd.h>

#include "slipway/base/stop_trigger.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/net/socket/sockets.hpp"

namespace slipway::cluster {

using namespace std::chrono_literals;

ControlServer::ControlServer(const Directory& directory, Answer answer)
    : answer_{std::move(answer)},
      bell_{Fd::checked(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "cannot make an eventfd")},
      acceptor_{net::listen_unix(directory.control_socket()),
                std::bind_front(&ControlServer::converse, this)} {}

void ControlServer::drop_clients() {
  clients_.request_stop();
  const std::scoped_lock lock{answering_};
  clients_ = {};
}

void ControlServer::converse(const Fd& connection, const std::stop_token& stop) {
  Channel client{connection.duplicate()};
  try {
    const auto request = client.receive(Deadline{1min, stop});
    if (!request) return;
    const bool is_lasting = is_one_of(request->type, {"ping", "stop"});
    if (!is_lasting && request->fields().count("protocol") != protocol_version) {
      throw Error{"another release of Slipway has started this cluster", "stop it, and start it again"};
    }
    const std::shared_lock lock{answering_};
    // Whoever asks for a stop need not stay for the answer.
    const StopTrigger left{is_lasting ? std::vector<int>{} : std::vector{client.fd()}, clients_.get_token()};
    const auto answer = answer_(*request, Deadline{1h, left.token()});
    client.send(answer.type, members_at(answer.body, {}));
  } catch (const Error& error) {
    client.send_failure(error);
  }
}

void ControlServer::call_supervisor(const std::function<void()>& work, const Deadline& deadline) {
  Call call{work};
  std::unique_lock lock{mutex_};
  calls_.push_back(&call);
  eventfd_write(bell_.get(), 1);
  if (call_done_.wait(lock, deadline.stop(), [&] { return call.is_done; })) return;
  std::erase(calls_, &call);
  throw Cancelled{};
}

void ControlServer::run_calls() {
  const std::scoped_lock lock{mutex_};
  eventfd_t rings = 0;
  eventfd_read(bell_.get(), &rings);
  for (auto* call : std::exchange(calls_, {})) {
    call->work();
    call->is_done = true;
  }
  call_done_.notify_all();
}

}  // namespace slipway::cluster
