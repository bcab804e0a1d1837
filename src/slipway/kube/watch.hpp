#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "slipway/kube/client.hpp"

namespace slipway::kube {

struct WatchEvent {
  enum class Type {
    listed,   ///< `objects` is the whole collection: anything known before and not in it is gone.
    changed,  ///< One object was added or modified.
    deleted,  ///< One object is gone.
  };
  Type type;
  std::span<const Json> objects;
};

/// Returns false to end the watch.
using WatchHandler = std::function<bool(const WatchEvent&)>;

struct WatchOptions {
  /// How the collection is listed.
  ListOptions listing;
  /// Hears of each failure that is waited out.
  std::function<void(const Error&)> on_outage;
  /// List again after each stream. In kcp a path can come to mean another workspace, of which a watch would
  /// miss the beginning.
  bool lists_again = false;
};

/// Lists a collection and then follows it, calling `handle` on this thread, until that returns false.
///
/// A stream that ends, breaks or falls silent is resumed where it stopped. If the server no longer has that
/// version, the collection is listed again: single changes are then missed, but never the resulting state.
/// An outage is waited out. Throws `TimedOut` at the deadline, `Cancelled`, and `ApiError` for a refusal.
void watch(Client& client, const Collection& collection, const Deadline& deadline, const WatchHandler& handle,
           const WatchOptions& options = {});

/// Where a watch stands. It does no I/O.
class WatchCursor {
 public:
  explicit WatchCursor(const WatchHandler& handle) : handle_{handle} {}

  bool needs_list() const { return resource_version_.empty(); }
  bool finished() const { return finished_; }
  const std::string& resource_version() const { return resource_version_; }

  void on_list(const Listing& listing);
  void forget_version() { resource_version_.clear(); }
  /// Forgets an event that the last stream cut short.
  void on_new_stream() { partial_line_.clear(); }
  /// Returns whether to read on. Throws `ApiError` for an error event other than an expired version.
  bool on_bytes(std::string_view bytes);
  /// Throws `ApiError` unless the status says that the version expired.
  void on_refusal(const Status& status);

 private:
  void on_event(const Json& event);

  const WatchHandler& handle_;
  std::string resource_version_;
  std::string partial_line_;
  bool finished_ = false;
};

}  // namespace slipway::kube
