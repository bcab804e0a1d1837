#pragma once

#include <optional>

#include "slipway/base/error.hpp"
#include "slipway/base/process.hpp"
#include "slipway/cluster/channel.hpp"
#include "slipway/cluster/directory.hpp"
#include "slipway/cluster/spec.hpp"

namespace slipway::cluster {

/// The owner's end of a running cluster. Destroying it stops the cluster unless it was released.
class Supervised {
 public:
  /// Starts a supervisor and hands it the directory's lock. Returns when the cluster is ready.
  Supervised(const Directory& directory, FileLock lock, const Spec& spec, const StartOptions& options);
  Supervised(const Supervised&) = delete;
  Supervised& operator=(const Supervised&) = delete;
  ~Supervised() { stop(); }

  /// Makes a named cluster permanent, and lets it outlive this object.
  void release();

  /// Why the cluster has stopped by itself, if it has.
  std::optional<Error> failure();

 private:
  void await(std::string_view type, const Progress& progress, const Deadline& deadline);
  Error failure_in(const std::optional<Json>& message);
  void stop() noexcept;

  Directory directory_;
  std::optional<Channel> channel_;
  std::optional<Child> supervisor_;
  std::optional<Error> failure_;
};

}  // namespace slipway::cluster
