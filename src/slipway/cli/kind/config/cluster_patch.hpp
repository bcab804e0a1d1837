#pragma once

#include <string>
#include <vector>

#include "slipway/base/fs/files.hpp"
#include "slipway/cli/kind/config/remarks.hpp"
#include "slipway/cluster/options.hpp"

namespace slipway::cli {

/// Reads kubeadm's documents that are about the whole cluster. They, and the references, must outlive it.
class ClusterPatcher {
 public:
  ClusterPatcher(cluster::Options& options, Remarks& remarks) : options_{options}, remarks_{remarks} {}

  void read_cluster(const Setting& patch);
  void read_proxy(const Setting& patch);
  /// Gives the servers their flags. A path in one is that of kind's static pod, and leads to the host through
  /// the server's volumes and the node's `mounts`.
  void finish(const std::vector<cluster::Mount>& mounts, const Path& directory);

 private:
  struct Server {
    std::vector<std::string> cluster::Options::* arguments;
    std::vector<std::pair<std::string, Setting>> flags;
    /// From the node into the pod.
    std::vector<cluster::Mount> volumes;
  };

  void read_server(const Setting& settings, Server& server);
  void read_networking(const Setting& networking);
  void add_flag(const Server& server, const std::string& name, const Setting& value,
                const std::vector<cluster::Mount>& mounts, const Path& directory);

  cluster::Options& options_;
  Remarks& remarks_;
  std::map<std::string, Server> servers_{{"apiServer", {&cluster::Options::apiserver_args}},
                                         {"controllerManager", {&cluster::Options::controller_manager_args}},
                                         {"scheduler", {&cluster::Options::scheduler_args}},
                                         {"etcd", {&cluster::Options::etcd_args}}};
};

/// For both of the places in which a file can name it.
void read_proxy_mode(const Setting& mode, Remarks& remarks);

}  // namespace slipway::cli
