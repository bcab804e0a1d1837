#include "support/reusable_cluster.hpp"

#include <gtest/gtest.h>

#include <map>

#include "slipway/base/backoff.hpp"
#include "slipway/base/text/encoding.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/cluster/cluster.hpp"
#include "slipway/cluster/etcd/client.hpp"
#include "support/basics.hpp"

namespace slipway::test {
namespace {

/// The API server takes an unknown time to forget these.
bool lingers(std::string_view key) {
  return std::ranges::any_of(std::array{"webhookconfigurations/", "admissionpolic", "roles/", "rolebindings/",
                                        "/registry/services/"},
                             [&](std::string_view kind) { return contains(key, kind); });
}

class ReusableCluster {
 public:
  const std::shared_ptr<testkit::Environment>& environment() const { return environment_; }

  bool reset() try {
    if (cluster::Cluster::find(environment_->connection()).value().describe_trouble()) return false;
    auto added = entries();
    for (const auto& [key, value] : built_in_) {
      const auto present = added.extract(key);
      if (!present || present.mapped() != value) return false;
    }
    if (std::ranges::any_of(added, [](const auto& entry) { return lingers(entry.first); })) return false;
    cluster::EtcdClient etcd{directory_, Deadline{1min}};
    for (const auto& [key, value] : added) etcd.remove(key);
    write_file(environment_->kubeconfig(), kubeconfig_);
    return poll_until({5ms, 50ms}, Deadline{10s},
                      [&] { return served_groups() == groups_ && entries() == built_in_; });
  } catch (const Error&) {
    return false;
  }

 private:
  std::map<std::string, std::string> entries() const {
    std::map<std::string, std::string> all;
    cluster::EtcdClient{directory_, Deadline{1min}}.read_all([&](cluster::EtcdEntry entry) {
      // The API server makes and changes these by itself, also after it is ready.
      const bool is_housekeeping = contains(entry.key, "/kube-system/") && contains(entry.key, "apiserver");
      if (!is_housekeeping && !contains(entry.key, "/flowschemas/") && !contains(entry.key, "/ranges/") &&
          entry.key.starts_with("/registry/"))
        all.emplace(std::move(entry.key), std::move(entry.value));
    });
    return all;
  }

  Json served_groups() const { return environment_->client().request({.path = "/apis"}, Deadline{1min}); }

  std::shared_ptr<testkit::Environment> environment_ = std::make_shared<testkit::Environment>(
      testkit::Builder{}.options({.controllers = cluster::Controllers::none}).build());
  cluster::Directory directory_{environment_->directory()};
  std::string kubeconfig_ = read_file(environment_->kubeconfig());
  Json groups_ = served_groups();
  std::map<std::string, std::string> built_in_ = entries();
};

std::optional<ReusableCluster> kept_cluster;

}  // namespace

std::shared_ptr<testkit::Environment> pristine_cluster() {
  if (!kept_cluster || !kept_cluster->reset()) kept_cluster.emplace();
  return kept_cluster->environment();
}

void drop_reusable_cluster() {
  kept_cluster.reset();
}

}  // namespace slipway::test
