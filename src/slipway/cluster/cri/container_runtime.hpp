#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "slipway/base/deadline.hpp"
#include "slipway/base/fs/files.hpp"

namespace slipway::cluster {

/// The socket of the node whose first process is `init`.
Path runtime_socket_of(pid_t init);
/// Where the supervisor passes on that socket of the first node that runs. A command on the cluster's network
/// may not look into `init`.
Path runtime_relay_in(const Path& cluster_directory);

/// An image that containerd has unpacked.
struct RuntimeImage {
  /// Its configuration's digest.
  std::string id;
  /// Each "NAME:TAG" or "NAME@DIGEST".
  std::vector<std::string> names;
  std::uint64_t size = 0;
};

struct RuntimeContainer {
  std::string id;
  /// As in its pod's spec.
  std::string name;
  std::string pod_uid;
};

/// A node's containerd. Calls wait for one that is starting, and throw an `Error` with its reason.
class ContainerRuntime {
 public:
  explicit ContainerRuntime(std::string socket) : socket_{std::move(socket)} {}

  /// Pulls and unpacks an image, as the kubelet would.
  void pull(const std::string& name, const Deadline& deadline) const;
  std::vector<RuntimeImage> images(const Deadline& deadline) const;
  /// The digests by which containers that have not ended know their images.
  std::set<std::string> images_in_use(const Deadline& deadline) const;
  /// Removes an image with all its names, and frees its files.
  void remove_image(const std::string& id, const Deadline& deadline) const;
  /// Takes one name away, if it is there.
  void remove_name(const std::string& name, const Deadline& deadline) const;

  std::vector<RuntimeContainer> running_containers(const Deadline& deadline) const;
  /// Runs a command in a container until it ends, with whatever exit code.
  void execute(const std::string& id, const std::vector<std::string>& command,
               const Deadline& deadline) const;
  /// Sends a container its stop signal, kills it after `grace`, and returns when it has ended.
  void stop_container(const std::string& id, std::chrono::seconds grace, const Deadline& deadline) const;

 private:
  std::string socket_;
};

}  // namespace slipway::cluster
