#pragma once

#include "slipway/apply/report.hpp"
#include "slipway/cluster/cluster.hpp"
#include "slipway/oci/image_archive.hpp"
#include "slipway/testkit/blueprint.hpp"
#include "slipway/testkit/webhooks/webhooks.hpp"

namespace slipway::testkit {

/// All that a blueprint puts into a cluster, read and checked before there is one. Calls throw `Error`.
class ClusterSetup {
 public:
  /// `blueprint` must outlive this object. `is_fresh` says that the cluster will have no addons of its own.
  ClusterSetup(const Blueprint& blueprint, const WebhookEndpoint* endpoint, bool is_fresh);

  const Addons& addons() const { return addons_; }

  /// The manifests as a pool takes them, and what stands for them. Null and empty if there are none, or if
  /// something must go in before them.
  Json preload() const;
  std::string content() const;
  static void fill_spare(kube::Client& client, const Json& preload, const Deadline& deadline);

  /// `own` is there for one of Slipway's clusters. Returns what became of the manifests.
  apply::Report install(const kube::Connection& connection, const std::optional<cluster::Cluster>& own,
                        bool is_new) const;

 private:
  void load_images(const std::optional<cluster::Cluster>& own) const;
  std::vector<apply::Manifest> crds_for_existing(kube::Client& client, bool is_slipways) const;
  apply::Report apply_manifests(kube::Client& client, bool are_there) const;

  const Blueprint& blueprint_;
  /// With nothing that is meant for the manifests alone.
  apply::Options plain_;
  std::vector<oci::ArchivedImage> images_;
  std::vector<apply::Manifest> crds_;
  Addons addons_;
  std::vector<apply::Manifest> manifests_;
  std::vector<apply::Manifest> webhooks_;
  std::string run_id_;
};

}  // namespace slipway::testkit
