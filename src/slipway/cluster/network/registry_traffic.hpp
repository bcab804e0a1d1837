#pragma once

#include <condition_variable>
#include <functional>
#include <list>
#include <map>
#include <mutex>
#include <set>
#include <string>

#include "slipway/base/deadline.hpp"
#include "slipway/base/fs/fd.hpp"

namespace slipway::cluster {

/// Follows the requests to a cluster's registry, to know what a push in flight counts on. Thread-safe.
///
/// A client uploads blobs, or hears that they are there, long before it sends the manifest that refers to
/// them. So a request claims each digest that it names while its connection is open. A push's claims last
/// beyond that: until a manifest of the same repository refers to them, or nothing has been pushed to that
/// repository for ten minutes.
class RegistryTraffic {
 public:
  /// The claim of a push that names a blob by another hash than the SHA-256 under which it is stored. It may
  /// be any.
  static constexpr auto unnamed_blob = "unnamed";

  explicit RegistryTraffic(std::function<Clock::time_point()> now = Clock::now) : now_{std::move(now)} {}

  /// Copies between the two, half-closes included, until both directions have ended or a stop is requested.
  void relay(const Fd& client, const Fd& registry, const std::stop_token& stop);

  /// `listener` hears when the registry's content may have changed. It must not block.
  void on_change(std::function<void()> listener);

  /// Calls `work` with the digests that are claimed, while no manifest is being stored and new requests wait.
  /// Throws `TimedOut` and `Cancelled`.
  void hold(const Deadline& deadline, const std::function<void(const std::set<std::string>&)>& work);

  /// Ends the claims to a manifest that was pushed by its digest, and for which no index will come.
  void release(const std::string& digest);

 private:
  struct Connection {
    std::set<std::string> claims;
    /// The repository of the latest request, if that is a part of a push.
    std::string pushing_to;
    /// The request that stores a manifest, until it is answered.
    std::string manifest_request;
    bool has_written = false;
  };

  /// Those to one repository.
  struct Pushes {
    std::set<std::string> claims;
    Clock::time_point lapse;
  };

  void hear_request(Connection& connection, std::string_view bytes);
  void hear_answer(Connection& connection, std::string_view bytes);
  void hear_end(std::list<Connection>::iterator connection);
  void drop_lapsed_pushes();

  const std::function<Clock::time_point()> now_;
  std::mutex mutex_;
  std::condition_variable_any answered_;
  std::list<Connection> connections_;
  std::map<std::string, Pushes> pushes_;
  std::function<void()> listener_;
};

}  // namespace slipway::cluster
