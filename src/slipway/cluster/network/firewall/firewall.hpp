#pragma once

#include <list>
#include <mutex>

#include "slipway/cluster/network/firewall/rules.hpp"
#include "slipway/cluster/servers/sandboxed.hpp"
#include "slipway/controller/follower.hpp"
#include "slipway/controller/workers.hpp"

namespace slipway::cluster {

/// A pod's sandbox, as the container runtime has set up its network.
struct Attachment {
  std::string node;
  std::string namespace_name;
  std::string name;
  std::string uid;
  std::vector<net::IpAddress> addresses;
};

/// Keeps each node's rules in step with the cluster's NetworkPolicies and its pods' host ports. Thread-safe.
///
/// It hears of a pod's addresses from Slipway's CNI plugin, which waits until every node has the pod's rules.
/// So they hold from its first packet, and not from when the kubelet reports the addresses.
class PodFirewall {
 public:
  /// `client` must outlive this object.
  PodFirewall(kube::Client& client, const Network& network, Progress progress);

  /// Once the API server answers.
  void follow();

  void add_node(const std::string& name, std::shared_ptr<const ClusterSandbox> sandbox,
                const Deadline& deadline);
  /// With its pods.
  void remove_node(const std::string& name);

  /// Returns when its rules hold. Throws `Error` if its own node cannot have them.
  void attach(const std::string& sandbox_id, const Attachment& pod, const Deadline& deadline);
  void detach(const std::string& sandbox_id);

 private:
  struct Pod {
    std::string uid;
    Endpoint endpoint;
    bool has_labels = false;
  };
  struct Node {
    std::string name;
    std::shared_ptr<const ClusterSandbox> sandbox;
    /// For the rest.
    std::mutex mutex;
    NodeRules rules = rules_for({}, {});
    bool side = false;
  };

  void watch(kube::Collection collection, void (PodFirewall::*note)(const Json&, bool is_deleted),
             std::function<void()> forget_all);
  void note_policy(const Json& policy, bool is_deleted);
  void note_namespace(const Json& object, bool is_deleted);
  void note_pod(const Json& pod, bool is_deleted);

  void learn_about(const std::string& sandbox_id, const Attachment& pod, const Deadline& deadline);
  bool knows_all_policies(const Deadline& deadline);
  std::shared_ptr<const PodNetwork> current_network();
  /// Throws if that fails for the node of this name, and tries the others again later.
  void enforce(const std::string& needed_node, const Deadline& deadline);
  void enforce_on(Node& node, const Deadline& deadline);

  kube::Client& client_;
  const Endpoint dns_;
  const std::string base_rules_;
  const Progress progress_;

  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Node>> nodes_;
  /// By their sandboxes' IDs.
  std::map<std::string, Pod> pods_;
  std::map<std::string, StringMap> namespaces_;
  /// By their UIDs.
  std::map<std::string, Json> policies_;
  /// Made of the last three, and null after a change.
  std::shared_ptr<const PodNetwork> network_;

  controller::Workers workers_;
  std::list<controller::Follower> followers_;
};

}  // namespace slipway::cluster
