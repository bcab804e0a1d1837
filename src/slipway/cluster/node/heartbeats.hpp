#pragma once

#include <map>
#include <mutex>

#include "slipway/controller/follower.hpp"
#include "slipway/controller/workers.hpp"

// A kubelet renews its node's Lease every ten seconds.
namespace slipway::cluster {

/// Tells of a node that has missed a heartbeat, long before the node controller does. On a busy machine a
/// heartbeat may merely be late, so there it leaves that to the controller.
class HeartbeatWatch {
 public:
  using OnSilence = std::function<void(const std::string& node, const Deadline&)>;

  /// `client` must outlive this object. `last_exit` tells when a server that heartbeats need has last ended.
  HeartbeatWatch(kube::Client& client, std::function<Clock::time_point()> last_exit, OnSilence on_silence,
                 Progress progress);

 private:
  struct Heartbeat {
    std::string version;
    Clock::time_point overdue;
  };

  void note(const kube::WatchEvent& event);
  void check(const std::string& node, const Deadline& deadline);

  kube::Client& client_;
  const std::function<Clock::time_point()> last_exit_;
  const OnSilence on_silence_;
  const Progress progress_;
  std::mutex mutex_;
  std::map<std::string, Heartbeat> last_;
  controller::Workers workers_;
  controller::Follower leases_;
};

/// Renews those nodes' Leases in their kubelets' place, for as long as the result lives.
std::jthread vouch_for(std::vector<std::string> nodes, kube::Connection cluster);

}  // namespace slipway::cluster
