#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <thread>

#include "slipway/cluster/network/registry_traffic.hpp"
#include "slipway/cluster/node/images/inventory.hpp"
#include "slipway/cluster/node/images/supply.hpp"
#include "slipway/cluster/node/images/users.hpp"
#include "slipway/controller/work_queue.hpp"
#include "slipway/sandbox/sandbox.hpp"

namespace slipway::cluster {

/// Frees the images of the registry and the nodes that nothing uses, for the life of this object.
///
/// It looks after a push, after a pod has gone, and after an object has let go of an image that it alone
/// kept. So it does nothing on an idle cluster. What fails goes to `progress`, and is tried again later.
class ImageKeeper {
 public:
  /// The registry has been announced. All the references must outlive this object.
  ImageKeeper(const Directory& directory, kube::Client& client, const sandbox::Sandbox& hub,
              ImageSupply& nodes, RegistryTraffic& traffic, Progress progress);
  ImageKeeper(const ImageKeeper&) = delete;
  ImageKeeper& operator=(const ImageKeeper&) = delete;
  ~ImageKeeper();

  // As `NodeAccess` has them. Any thread may call them.
  std::vector<NodeImage> list(const Deadline& deadline);
  std::vector<NodeImage> remove(const std::vector<oci::Reference>& names, bool force,
                                const Deadline& deadline);

 private:
  void find_users(std::vector<NodeImage>& images, const Deadline& deadline);

  void look_soon();
  void look(const std::stop_token& stop);
  bool try_to_free_garbage(const std::stop_token& stop);
  bool free_garbage(const Deadline& deadline);
  std::set<std::string> images_in_use(const Deadline& deadline) const;
  ImageInventory take_inventory(const Deadline& deadline) const;
  void carry_out(const Removals& removals, const Deadline& deadline) const;

  const Directory& directory_;
  kube::Client& client_;
  const sandbox::Sandbox& hub_;
  ImageSupply& nodes_;
  RegistryTraffic& traffic_;
  const Progress progress_;
  const ImageRoutes routes_;
  const ImageLedger ledger_{directory_};

  std::atomic<int> tries_ = 0;
  /// It outlives all that adds to it.
  controller::WorkQueue queue_;
  /// For the next two, and so that nothing is deleted while an inventory is taken.
  std::mutex mutex_;
  std::string last_trouble_;
  std::optional<UserWatch> users_;
  std::jthread worker_;
  controller::Follower pods_;
};

}  // namespace slipway::cluster
