#pragma once

#include <functional>
#include <map>
#include <string>

#include "slipway/net/http/client.hpp"
#include "slipway/net/socket/acceptor.hpp"
#include "slipway/net/tls/server_session.hpp"

namespace slipway::net {

/// A request as a server sees it.
struct IncomingRequest {
  std::string method;
  /// Path and query, still encoded.
  std::string target;
  std::multimap<std::string, std::string> headers;  ///< Names are in lower case.
  std::string body;

  /// The first value, or "".
  std::string header(const std::string& name) const;
};

/// Takes one HTTP/1 request from the front of `unread`, to which `read_more` appends until it returns false.
/// Throws `Error` if none comes whole, or its body is larger than `limit`.
IncomingRequest read_request(std::string& unread, const std::function<bool()>& read_more, std::size_t limit);

/// Answers HTTP/1 for as long as it lives, one small request to a connection: enough for probes and
/// metrics.
class HttpServer {
 public:
  /// It is called on many threads.
  using Handler = std::function<Response(const IncomingRequest&)>;

  HttpServer(Fd listener, Handler handler, std::optional<TlsServer> tls = {});

 private:
  Acceptor acceptor_;
};

/// What that server does with one connection. Throws `Error`.
void answer_once(const Fd& connection, const std::optional<TlsServer>& tls,
                 const HttpServer::Handler& handler, const Deadline& deadline);

}  // namespace slipway::net
