#pragma once

#include <functional>
#include <map>
#include <mutex>

#include "slipway/base/progress.hpp"
#include "slipway/cluster/cri/container_runtime.hpp"
#include "slipway/cluster/state/directory.hpp"
#include "slipway/cluster/state/record.hpp"

namespace slipway::cluster {

/// Gives the loaded images to every node: at once to those that can reach the registry, and to the others
/// when they can. Thread-safe. Calls throw `Error`.
class ImageSupply {
 public:
  using Work = std::function<void(const ContainerRuntime&, const Deadline&)>;

  /// Both must outlive this object.
  ImageSupply(const Directory& directory, const Record& record) : directory_{directory}, record_{record} {}

  /// Returns when that node's containerd has what was loaded without it, and the image that holds a pod
  /// together.
  void admit(const std::string& node, const ContainerRuntime& runtime, const Progress& progress,
             const Deadline& deadline);
  /// Gives up what is under way for it.
  void withdraw(const std::string& node);

  /// Has each node pull these names.
  void unpack(const std::vector<std::string>& names, const Deadline& deadline);
  /// Does `work` for each node, side by side.
  void for_each(const Deadline& deadline, const Work& work);
  /// Of all nodes together.
  std::vector<RuntimeImage> images(const Deadline& deadline);

 private:
  struct Receiver {
    ContainerRuntime runtime;
    std::stop_source presence;
  };

  void store_pause_image(const Deadline& deadline);
  void catch_up(const ContainerRuntime& runtime, const Progress& progress, const Deadline& deadline) const;
  static void perform(const Receiver& node, const Deadline& deadline, const Work& work);

  const Directory& directory_;
  const Record& record_;
  std::mutex mutex_;
  std::map<std::string, Receiver> nodes_;
  std::mutex pause_mutex_;
  bool has_pause_image_ = false;
};

}  // namespace slipway::cluster
