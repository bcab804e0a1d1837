#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "slipway/net/http/client.hpp"

namespace slipway::net {

/// The client's end of a WebSocket with binary messages. It takes the same route and TLS settings as a
/// request would. One thread may send while another receives. Calls throw `TransportError`, `TimedOut` and
/// `Cancelled`, after which the socket is of no more use.
class WebSocket {
 public:
  /// Connects, and asks to upgrade with the request's URL and headers.
  WebSocket(const Request& request, const HttpOptions& options, const Deadline& deadline);
  WebSocket(WebSocket&&) noexcept;
  WebSocket& operator=(WebSocket&&) noexcept;
  ~WebSocket();

  /// The server's answer. Nothing can be sent or received unless it `accepted`.
  const Response& response() const { return response_; }
  bool accepted() const { return response_.status == 101; }

  void send(std::string_view message, const Deadline& deadline);
  /// The next message, or nothing once the server has closed the connection.
  std::optional<std::string> receive(const Deadline& deadline);

 private:
  struct Framing;

  std::unique_ptr<Framing> framing_;
  Response response_;
};

}  // namespace slipway::net
