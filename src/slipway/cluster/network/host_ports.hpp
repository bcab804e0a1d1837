#pragma once

#include <map>
#include <mutex>

#include "slipway/cluster/network/hub.hpp"
#include "slipway/cluster/nodes.hpp"
#include "slipway/controller/follower.hpp"
#include "slipway/controller/workers.hpp"

// The host's ports that lead into a cluster.
namespace slipway::cluster {

/// The `Error` says what to do about a port that cannot be had.
Fd take_host_port(const PublishedPort& port);
/// The same for all of a node's, in their order.
std::vector<Fd> take_published_ports(const NodeRecord& node);

/// What a cloud would do for LoadBalancer Services, for the life of this object. Each gets its cluster
/// addresses as its own, and each of its ports one of the host's loopback, which serves our own user alone.
class LoadBalancers {
 public:
  /// The references must outlive this object.
  LoadBalancers(kube::Client& client, const Hub& hub, net::Forwarder& forwarder, Progress progress);

  /// Brings the host's ports up to date, and returns them. Thread-safe. Throws `Error`.
  std::vector<ServicePort> refresh(const Deadline& deadline);

 private:
  struct Opened {
    int number;
    net::Forwarder::Port port;
  };

  void note(const kube::WatchEvent& event);
  void work(const std::stop_token& stop);
  std::vector<ServicePort> open_ports(const std::vector<Json>& services);
  Opened open(const std::string& key, Protocol protocol, const net::SocketAddress& target) const;

  kube::Client& client_;
  const Hub& hub_;
  net::Forwarder& forwarder_;
  const Progress progress_;
  std::mutex mutex_;
  /// By the Service, the port and where it leads.
  std::map<std::string, Opened> ports_;
  /// The UIDs of the Services that were LoadBalancers at their last event.
  std::set<std::string> known_;
  int failures_ = 0;
  controller::Workers workers_;
  controller::Follower services_;
};

}  // namespace slipway::cluster
