#pragma once

#include <optional>

#include "slipway/base/error.hpp"
#include "slipway/base/process/process.hpp"
#include "slipway/cluster/channel.hpp"
#include "slipway/cluster/request.hpp"
#include "slipway/cluster/state/directory.hpp"
#include "slipway/kube/client.hpp"

namespace slipway::cluster {

/// The owner's end of a running cluster. Destroying it stops the cluster unless it was released.
class Supervised {
 public:
  /// Starts a supervisor, which makes or finds the directory. Returns when the cluster is ready.
  Supervised(Directory directory, const Request& request);
  /// Takes over another owner's socket. No one waits for such a cluster to stop.
  Supervised(Directory directory, Fd socket)
      : directory_{std::move(directory)}, has_directory_{true}, channel_{std::move(socket)} {}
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
  /// Until then the directory may be another's, and the supervisor's errors go to `early_log_`.
  bool has_directory_ = false;
  Fd early_log_;
  Duration stop_timeout_{};
  std::optional<Channel> channel_;
  std::optional<Child> supervisor_;
  std::optional<Error> failure_;
};

/// Whether envtest's variable asks to see the servers' output.
bool attaches_output();

}  // namespace slipway::cluster
