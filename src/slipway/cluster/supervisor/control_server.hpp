#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <shared_mutex>

#include "slipway/cluster/channel.hpp"
#include "slipway/cluster/state/directory.hpp"
#include "slipway/net/socket/acceptor.hpp"

namespace slipway::cluster {

/// The supervisor's end of the socket that control.hpp describes. Each client is served on a thread of its
/// own, so a slow one holds up no other.
class ControlServer {
 public:
  /// Gives the answer, or throws `Error`. The deadline is cancelled when the client leaves or is dropped.
  using Answer = std::function<Message(const Message& request, const Deadline& deadline)>;

  ControlServer(const Directory& directory, Answer answer);
  ControlServer(const ControlServer&) = delete;
  ControlServer& operator=(const ControlServer&) = delete;
  ~ControlServer() { clients_.request_stop(); }

  /// For `Answer`: has the supervisor's own thread do `work`, and waits for that. `work` must not throw.
  void call_supervisor(const std::function<void()>& work, const Deadline& deadline);
  /// Readable while there are such calls, which `run_calls` then carries out.
  int fd() const { return bell_.get(); }
  void run_calls();

  /// Hangs up on the present clients, and returns when no `Answer` is running.
  void drop_clients();

 private:
  struct Call {
    const std::function<void()>& work;
    bool is_done = false;
  };

  void converse(const Fd& connection, const std::stop_token& stop);

  Answer answer_;
  Fd bell_;
  std::mutex mutex_;
  std::condition_variable_any call_done_;
  std::vector<Call*> calls_;
  /// Each running `Answer` shares this, and heeds `clients_`.
  std::shared_mutex answering_;
  std::stop_source clients_;
  net::Acceptor acceptor_;
};

}  // namespace slipway::cluster
