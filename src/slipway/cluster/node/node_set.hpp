#pragma once

#include <list>

#include "slipway/cluster/node/runner.hpp"
#include "slipway/cluster/node/volumes.hpp"
#include "slipway/cluster/nodes.hpp"

namespace slipway::cluster {

/// A running cluster's nodes, and all that users do to them. `Nodes` says more of each call. Thread-safe.
/// Calls throw `Error`.
class NodeSet {
 public:
  /// Stores the list of nodes.
  using Save = std::function<void(const std::vector<NodeRecord>&)>;

  /// `published` has the sockets of each of the record's nodes' ports. All the references must outlive this
  /// object.
  NodeSet(const NodeContext& context, const ServerGroup& servers, net::Forwarder& forwarder,
          std::vector<std::vector<Fd>> published, Save save);
  NodeSet(const NodeSet&) = delete;
  NodeSet& operator=(const NodeSet&) = delete;
  ~NodeSet();

  void boot_all(const NodeRunner::Boot& boot);
  /// Returns their timings. The boot's own deadline bounds the wait.
  std::string await_all(const std::stop_token& stop) const;

  std::vector<NodeRecord> records() const;
  std::vector<NodeStatus> list() const;
  std::vector<VolumeHost> sandboxes() const;
  std::vector<ServerRestarts> restarts() const;

  std::string add(const NodeOptions& options, const Deadline& deadline);
  void remove(const std::string& name, bool force, const Deadline& deadline);
  bool stop(const std::string& name, const Deadline& deadline);
  bool start(const std::string& name, const Deadline& deadline);
  bool disconnect(const std::string& name, const Deadline& deadline);
  bool connect(const std::string& name, const Deadline& deadline);
  /// For a node that has failed by itself.
  void note_silence(const std::string& name, const Deadline& deadline) const;

 private:
  struct Member {
    NodeRecord record;
    std::vector<net::Forwarder::Port> ports;
    /// Null without power.
    std::shared_ptr<NodeRunner> runner;
    /// Until `add` has returned. It may yet be taken back, and no other call changes it.
    bool is_provisional = false;
  };

  std::vector<Member> members() const;
  /// Throws for a provisional one.
  Member member(const std::string& name) const;
  void enlist(const NodeRecord& node, std::vector<Fd> published);
  void update(const std::string& name, const std::function<void(Member&)>& change);
  std::shared_ptr<NodeRunner> power_on(const NodeRecord& node, const NodeRunner::Boot& boot);
  void power_off(const Member& node);
  void require_no_volumes(const NodeRecord& node, const Deadline& deadline) const;
  void remove_files_of(const NodeRecord& node) const;
  void discard(const Member& node, const Deadline& deadline);

  const NodeContext& context_;
  const ServerGroup& servers_;
  net::Forwarder& forwarder_;
  const Save save_;
  /// Lets one change at a time begin. It is not held while a node comes up.
  std::mutex changing_;
  mutable std::mutex mutex_;
  /// In the order of their slots.
  std::vector<Member> members_;
};

}  // namespace slipway::cluster
