#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "slipway/base/duration.hpp"
#include "slipway/base/error.hpp"

namespace slipway::net {

using Headers = std::vector<std::pair<std::string, std::string>>;

/// After this long without a byte from the server, a client's connections count as dead.
constexpr Duration usual_silence = std::chrono::seconds{90};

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

/// Receives a successful response's body piece by piece, on the calling thread. It returns false to stop.
using BodySink = std::function<bool(const Response& head, std::string_view bytes)>;

}  // namespace slipway::net
