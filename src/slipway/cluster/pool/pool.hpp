#pragma once

#include <memory>
#include <optional>

#include "slipway/cluster/resolution.hpp"
#include "slipway/cluster/supervisor/supervised.hpp"

// A pool is a process that owns spare clusters, and passes each one's socket to whoever asks first. Its own
// socket is in the state directory, under the `spare_identity` of its spares. Requests are
// JSON messages, one to a connection:
//
//   take                       answered with {directory} and the socket, or with {}
//   status                     answered with a `PoolStatus`
//   configure {size, idleMs}   likewise
//   stop
namespace slipway::cluster {

/// A pool is started with the lock of its id.
constexpr int pool_lock_fd = 4;

/// The hidden command of the `slipway` program that runs `keep_pool`.
constexpr std::string_view pool_command = "keep-pool";

struct PoolOptions {
  Options cluster;
  std::size_t size = 2;
  /// How long after the last request for a cluster it stops.
  Duration idle = std::chrono::minutes{30};
  /// What the pool's `Preloader` gets for each spare, unless it is null.
  Json preload;
  /// Stands for `preload`, as in `Cluster::create`.
  std::string content;
};

struct PoolStatus {
  std::string id;
  /// "Kubernetes 1.34.3, node, from base".
  std::string description;
  std::int64_t pid = 0;
  std::int64_t size = 0;
  std::int64_t ready = 0;
  std::int64_t handed_out = 0;
  std::int64_t seconds_left = 0;
  /// Why the last spare did not start, if it did not.
  std::string problem;

  Json to_json() const;
  static PoolStatus from(const Fields& fields);
};

/// Returns when it is full. A pool of the same id that runs already is only given the new size and idle time.
PoolStatus start_pool(const PoolOptions& options);
/// The ids, also of those that are still filling.
std::vector<std::string> running_pools();
std::vector<PoolStatus> list_pools();
/// Returns once its spares are gone, and whether it was running.
bool stop_pool(const std::string& id, const std::stop_token& stop = {});

/// Null if no pool has such a spare ready.
std::unique_ptr<Supervised> take_spare(const Resolution& cluster, const std::string& content,
                                       const Deadline& deadline);

/// A spare that no one else has had or will have: one with this content, else one without any. If no
/// pool has one ready, it starts a cluster at `place`.
std::unique_ptr<Supervised> take_or_start(const Directory& place, Request request,
                                          const std::string& content);
/// Whether a pool has preloaded this cluster.
bool has_content(const Directory& directory);

// For the pool's own process.
Path pool_file(const std::string& id, std::string_view extension);
Path content_mark(const Directory& directory);

}  // namespace slipway::cluster
