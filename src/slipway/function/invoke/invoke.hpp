#pragma once

#include <memory>

#include "slipway/kube/client.hpp"

namespace slipway::function {

struct Message {
  bool is_event = false;
  std::string method = "POST";
  std::string data = R"({"message":"Hello World"})";
  std::string content_type = "application/json";
  /// By default a new UUID.
  std::string id;
  std::string source = "/boson/fn";
  std::string type = "boson.fn";
  StringMap extensions;
  /// Each takes the place of one of that name that the message would have.
  net::Headers headers;
  /// Accept any certificate.
  bool insecure = false;
};

/// Sends a request, or a CloudEvent in binary mode, and returns whatever status came. An address inside a
/// cluster is reached through a forwarded port, and only then is `cluster` called. Throws `Error`.
net::Response invoke(const std::string& url, const Message& message,
                     const std::function<std::shared_ptr<kube::Client>()>& cluster, const Deadline& deadline);

/// A reply's CloudEvent, in either mode, as text for people. Nothing if it has none.
std::optional<std::string> describe_event(const net::Response& reply);

}  // namespace slipway::function
