#pragma once

#include <memory>

#include "slipway/base/process/own_program.hpp"
#include "slipway/cluster/resolution.hpp"
#include "slipway/cluster/servers/held_program.hpp"
#include "slipway/cluster/servers/steps.hpp"
#include "slipway/kube/client.hpp"
#include "slipway/net/socket/sockets.hpp"
#include "slipway/sandbox/cgroup/delegation.hpp"

namespace slipway::cluster {

class DataPlane;

/// A cluster's servers, and the steps that start them. They die with the thread that starts them, and with
/// this object.
class Servers {
 public:
  using SaveNodes = std::function<void(const std::vector<NodeRecord>&)>;

  /// Every server inherits `lock_fd`. Each node gets a part of `cgroups`, if there are any. `save_nodes` is
  /// called on the thread of a request that adds or removes one.
  Servers(Directory directory, Record& record, Durability durability, int lock_fd,
          const sandbox::Delegation* cgroups = nullptr, SaveNodes save_nodes = {});
  Servers(const Servers&) = delete;
  Servers& operator=(const Servers&) = delete;
  ~Servers();

  /// Returns when requests can be made and, with nodes, when a pod can run. It writes the kubeconfig and
  /// start.log, and notes in the record which ports it took. Throws an `Error` that quotes the failed
  /// server's log.
  void start(const Origin& origin, const Progress& progress, const Deadline& deadline, Duties duties = {});
  void stop_all();

  /// Null without nodes.
  DataPlane* data_plane() { return plane_.get(); }
  /// The nodes' too.
  std::vector<ServerRestarts> restarts() const;
  ServerGroup& group() { return group_; }

  /// The directory has a new place, and the record a name.
  void note_move(const Directory& directory);

 private:
  std::vector<Step> steps_for(const Origin& origin, const Progress& progress);
  void prepare_data(const Origin& origin, const Progress& progress, const Deadline& deadline);
  void launch_etcd();
  void restore_objects(const Origin& origin, const Deadline& deadline) const;
  void launch_api_server();
  void await_api_server(bool is_new, const Deadline& deadline) const;
  void launch_controllers();
  bool give_up_port_if_taken(const Deadline& deadline);
  void write_kubeconfigs() const;

  Directory directory_;
  Record& record_;
  Durability durability_;
  int lock_fd_;
  const sandbox::Delegation* cgroups_;
  SaveNodes save_nodes_;
  const HeldProgram own_program_{this_program()};
  /// etcd holds the built-in roles already.
  bool is_bootstrapped_ = false;
  net::ReservedPort port_;
  ServerGroup group_;
  std::unique_ptr<DataPlane> plane_;
};

}  // namespace slipway::cluster
