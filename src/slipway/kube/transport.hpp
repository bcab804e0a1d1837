#pragma once

#include <memory>
#include <mutex>

#include "slipway/kube/client.hpp"
#include "slipway/kube/config/authenticator.hpp"
#include "slipway/net/http/client.hpp"
#include "slipway/net/http/websocket.hpp"

namespace slipway::kube {

/// The credentials and the connections that the clients of one server share. Thread-safe.
///
/// After a 401 each call is made once more, if the credentials can be renewed. `server` is the base of its
/// URL.
class Transport {
 public:
  explicit Transport(Connection connection) : connection_{std::move(connection)} {}

  net::Response send(const std::string& server, const Call& call, const Deadline& deadline,
                     const net::BodySink& sink);
  /// Turns a GET into a WebSocket, on a connection of its own. Throws `ApiError` for a refusal.
  net::WebSocket upgrade(const std::string& server, const Call& call, const Deadline& deadline);

 private:
  net::HttpOptions options_for(const Credentials& credentials) const;
  std::shared_ptr<net::HttpClient> http_for(const Credentials& credentials);

  Connection connection_;
  Authenticator authenticator_{connection_};
  std::mutex mutex_;
  std::shared_ptr<net::HttpClient> http_;
};

}  // namespace slipway::kube
