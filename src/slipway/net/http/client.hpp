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
#include "slipway/base/fs/spool.hpp"
#include "slipway/net/response.hpp"

namespace slipway::net {

struct Request {
  std::string method = "GET";
  std::string url;
  Headers headers;
  std::string body;
  /// Sent in place of `body`, without being held in memory.
  std::optional<FileSlice> upload;
  /// Told how much of `upload` has been read so far. It is called on another thread, and must not block.
  std::function<void(std::uint64_t)> on_uploaded;
  Duration silence = usual_silence;
  /// The largest body to hold in memory.
  std::size_t limit = std::size_t{1} << 30;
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

class TransferEngine;

/// A blocking HTTP client. Calls from many threads share one HTTP/2 connection where the server offers it.
/// It follows no redirect, and repeats nothing: see retries.hpp. Calls throw `TransportError`, `TimedOut` and
/// `Cancelled`.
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
