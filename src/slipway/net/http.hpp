#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "slipway/base/deadline.hpp"
#include "slipway/base/error.hpp"
#include "slipway/base/spool.hpp"

namespace slipway::net {

using Headers = std::vector<std::pair<std::string, std::string>>;

struct Request {
  std::string method = "GET";
  std::string url;
  Headers headers;
  std::string body;
  /// Sent in place of `body`, without being held in memory.
  std::optional<FileSlice> upload;
  /// Told how much of `upload` has been read so far. It is called on another thread, and must not block.
  std::function<void(std::uint64_t)> on_uploaded;
  /// After this long without a byte from the server, the client's connections count as dead.
  Duration silence = std::chrono::seconds{90};
  /// The largest body to hold in memory.
  std::size_t limit = std::size_t{1} << 30;
};

struct Response {
  int status = 0;
  Headers headers;  ///< Names are in lower case.
  std::string body;

  bool ok() const { return status >= 200 && status < 300; }
  /// The first value, or "". `name` is in lower case.
  std::string header(std::string_view name) const;
};

/// No complete response came.
class TransportError : public Error {
 public:
  enum class Kind {
    unreachable,  ///< There was no connection, so the request was not sent.
    broken,       ///< The connection failed or fell silent. The server may have acted on the request.
    refused,      ///< Trying again cannot help: a certificate is wrong, say.
  };

  TransportError(Kind kind, std::string message, std::string hint = {})
      : Error{std::move(message), std::move(hint)}, kind_{kind} {}

  Kind kind() const { return kind_; }

 private:
  Kind kind_;
};

struct HttpOptions {
  /// The only authorities to trust. Empty means the system's.
  std::string ca_pem;
  bool insecure = false;
  /// The name to ask for and verify, in place of the URL's host.
  std::string server_name;
  std::string certificate_pem;
  std::string key_pem;
  /// http, https or socks5. Empty leaves the choice to the environment.
  std::string proxy_url;
  /// Connect to this socket, whatever the URL's host.
  std::string unix_socket;
  bool compression = false;
  /// Speak HTTP/2 from the first byte, without TLS to agree on it, as a gRPC server expects.
  bool plain_http2 = false;
};

/// Receives a successful response's body piece by piece, on the calling thread. It returns false to stop.
using BodySink = std::function<bool(const Response& head, std::string_view bytes)>;

class TransferEngine;

/// A blocking HTTP client. Calls from many threads share one HTTP/2 connection where the server offers it.
/// It follows no redirect. Calls throw `TransportError`, `TimedOut` and `Cancelled`.
class HttpClient {
 public:
  explicit HttpClient(HttpOptions options = {});
  HttpClient(const HttpClient&) = delete;
  HttpClient& operator=(const HttpClient&) = delete;
  ~HttpClient();

  /// With a `sink`, only an unsuccessful response has a `body`.
  Response send(Request request, const Deadline& deadline, const BodySink& sink = {});

  const HttpOptions& options() const { return options_; }

 private:
  HttpOptions options_;
  std::unique_ptr<TransferEngine> engine_;
};

}  // namespace slipway::net
