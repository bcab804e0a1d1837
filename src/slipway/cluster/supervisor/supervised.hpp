#pragma once

#include <optional>

#include "slipway/base/error.hpp"
#include "slipway/base/process/process.hpp"
#include "slipway/cluster/channel.hpp"
#include "slipway/cluster/state/directory.hpp"
#include "slipway/cluster/state/spec.hpp"
#include "slipway/kube/client.hpp"

namespace slipway::cluster {

/// The owner's end of a running cluster. Destroying it stops the cluster unless it was released.
class Supervised {
 public:
  /// During the start.
  enum class Priority { usual, low };

  /// Starts a supervisor and hands it the directory's lock. Returns when the cluster is ready.
  Supervised(const Directory& directory, FileLock lock, const Spec& spec, const StartOptions& options,
             Priority priority = Priority::usual);
  /// Takes over another owner's socket. No one waits for such a cluster to stop.
  Supervised(Directory directory, Fd socket)
      : directory_{std::move(directory)}, channel_{std::move(socket)} {}
  Supervised(const Supervised&) = delete;
  Supervised& operator=(const Supervised&) = delete;
  ~Supervised() { stop(); }

  const Directory& directory() const { return directory_; }
  /// The socket, which becomes readable if the cluster fails.
  int fd() const { return channel_->fd(); }

  /// Makes the cluster permanent at `home`, and lets it outlive this object.
  void release(const Directory& home);
  /// Leaves the cluster to whoever has a copy of the socket.
  void let_go();

  bool is_sound(kube::Client& admin, const Deadline& deadline);
  /// Why the cluster has stopped by itself, if it has.
  std::optional<Error> failure();

 private:
  void await(std::string_view type, const Progress& progress, const Deadline& deadline);
  Error account_of_death();
  void stop() noexcept;

  Directory directory_;
  Duration stop_timeout_{};
  std::optional<Channel> channel_;
  std::optional<Child> supervisor_;
  std::optional<Error> failure_;
};

/// How to start the `slipway` program as a process that stands on its own.
Command own_process(const StartOptions& options, std::vector<std::string> arguments);
/// Whether envtest's variable asks to see the servers' output.
bool attaches_output();

}  // namespace slipway::cluster
