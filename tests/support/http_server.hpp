#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "slipway/base/fs/files.hpp"
#include "slipway/net/http/server.hpp"
#include "slipway/net/tls/certificates.hpp"

namespace slipway::test {

using HttpRequest = net::IncomingRequest;

struct HttpReply {
  int status = 200;
  std::string body;
  std::vector<std::pair<std::string, std::string>> headers;
  /// Close the connection without answering.
  bool hang_up = false;
  /// In place of `body`: gives its pieces, and then nothing. An empty piece lets the server notice a stop.
  std::function<std::optional<std::string>()> stream;
};

/// An HTTP/1.1 server, on loopback unless the test has a network of its own. It plays download sites,
/// webhooks, proxies and faults that a real API server cannot be made to have. A CONNECT that the handler
/// answers with 200 becomes a tunnel to loopback.
class HttpServer {
 public:
  using Handler = std::function<HttpReply(const HttpRequest&)>;

  explicit HttpServer(Handler handler, const std::optional<net::Credential>& tls = {}, int port = 0,
                      const std::string& address = "127.0.0.1");
  ~HttpServer();

  /// Serves the files under `root`.
  static Handler files_in(Path root);
  /// Gives these replies in order, and the last from then on.
  static Handler in_turn(std::vector<HttpReply> replies);

  /// Refuses new connections, and keeps those that it has.
  void stop_listening() const;

  int port() const;
  std::string url() const;
  std::vector<HttpRequest> requests() const;

 private:
  class Listener;
  std::unique_ptr<Listener> listener_;
};

}  // namespace slipway::test
