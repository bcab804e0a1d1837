#pragma once

#include <condition_variable>
#include <functional>
#include <list>
#include <map>
#include <mutex>
#include <set>
#include <string>

#include "slipway/base/deadline.hpp"
#include "slipway/base/fd.hpp"

namespace slipway::cluster {

/// Follows the requests to a node's registry, to know what a push in flight counts on. Thread-safe.
///
/// A client uploads blobs, or hears that they are there, long before it sends the manifest that refers to
/// them. So a request claims each digest that it names while its connection is open. A push's claim to a blob
/// lasts beyond that: until a manifest with that blob has been stored, or for ten minutes.
class RegistryTraffic {
 public:
  /// As `net::relay`.
  void relay(const Fd& client, const Fd& registry, const std::stop_token& stop);

  /// `listener` hears when the registry's content may have changed. It must not block.
  void on_change(std::function<void()> listener);

  /// Calls `work` with the digests that are claimed, while no manifest is being stored and new requests wait.
  /// Throws `TimedOut` and `Cancelled`.
  void hold(const Deadline& deadline, const std::function<void(const std::set<std::string>&)>& work);

 private:
  struct Connection {
    std::set<std::string> claims;
    /// Those of a push, whose manifest is yet to come.
    std::set<std::string> unsettled;
    /// The request that stores a manifest, until it is answered.
    std::string manifest_request;
    bool has_written = false;
  };

  void hear_request(Connection& connection, std::string_view bytes);
  void hear_answer(Connection& connection, std::string_view bytes);
  void hear_end(std::list<Connection>::iterator connection);

  std::mutex mutex_;
  std::condition_variable_any answered_;
  std::list<Connection> connections_;
  /// The unsettled claims of closed connections, and when they lapse.
  std::map<std::string, Clock::time_point> left_claims_;
  std::function<void()> listener_;
};

}  // namespace slipway::cluster
