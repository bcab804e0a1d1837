#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "slipway/kube/client.hpp"
#include "slipway/net/http/websocket.hpp"

namespace slipway::kube {

/// Several streams in one WebSocket, as exec and port-forward use it: the first byte of each message says
/// which. Threads and errors are as for `net::WebSocket`.
class Channels {
 public:
  struct Message {
    unsigned char channel = 0;
    std::string bytes;
  };

  /// Throws `ApiError` for a refusal.
  Channels(Client& client, Call call, const Deadline& deadline);

  /// Whether the server knows `close`, as Kubernetes does from 1.30 for exec.
  bool can_close() const;

  void send(unsigned char channel, std::string_view bytes, const Deadline& deadline);
  /// Tells the other side that this stream has ended.
  void close(unsigned char channel, const Deadline& deadline);
  /// Nothing at the end.
  std::optional<Message> receive(const Deadline& deadline);

 private:
  net::WebSocket socket_;
};

}  // namespace slipway::kube
