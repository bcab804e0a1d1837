#pragma once

#include <chrono>
#include <mutex>

#include "slipway/base/deadline.hpp"
#include "slipway/kube/connection.hpp"
#include "slipway/net/http/client.hpp"

namespace slipway::kube {

/// What one request presents to the server.
struct Credentials {
  net::Headers headers;
  std::string certificate_pem;
  std::string key_pem;
  /// Grows each time that the credentials are fetched.
  int generation = 0;
};

/// Keeps a connection's credentials fresh: it rereads token files and reruns exec plugins. Thread-safe, and
/// a plugin runs once however many requests wait for it.
class Authenticator {
 public:
  explicit Authenticator(const Connection& connection) : connection_{connection} {}

  /// Throws `Error`.
  Credentials current(const Deadline& deadline);

  /// Reports a 401. Returns whether `current` may now give something else.
  bool reject(const Credentials& refused);

 private:
  using Time = std::chrono::system_clock::time_point;

  void refresh(const Deadline& deadline);
  bool uses_plugin() const;
  std::string read_token_file();

  const Connection& connection_;
  std::mutex mutex_;
  Credentials credentials_;
  std::string last_file_token_;
  Time expiry_ = Time::min();
};

}  // namespace slipway::kube
