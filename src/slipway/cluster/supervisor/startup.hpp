#pragma once

#include <memory>

#include "slipway/cluster/servers/group.hpp"
#include "slipway/cluster/servers/held_program.hpp"
#include "slipway/kube/client.hpp"
#include "slipway/net/socket/sockets.hpp"

namespace slipway::cluster {

class Node;

/// Starts a cluster's servers in their order. They die with the thread that starts them, and with this
/// object.
class Servers {
 public:
  /// Every server inherits `lock_fd`.
  Servers(Directory directory, Spec& spec, int lock_fd);
  Servers(const Servers&) = delete;
  Servers& operator=(const Servers&) = delete;
  ~Servers();

  /// Returns when requests can be made and, with a node, when a pod can run. It writes the kubeconfig, and
  /// notes in the spec which ports it took. `bootstrapped` says that etcd holds the built-in roles already.
  /// Throws an `Error` that quotes the failed server's log.
  void start(bool bootstrapped, const Progress& progress, const Deadline& deadline);
  /// Does not wait for them.
  void start_controllers();

  /// After `NodeLost`: starts all but etcd again, and keeps trying until the deadline. Throws as `start`
  /// does.
  void restart_node(const Deadline& deadline);
  /// Null without one.
  Node* node() { return node_.get(); }

  /// The directory has a new place, and the spec a name.
  void note_move(const Directory& directory);

  ServerGroup& group() { return group_; }
  void stop_all();

 private:
  void start_etcd();
  void restore_snapshot(const Deadline& deadline);
  void start_alone(bool bootstrapped, const Deadline& deadline);
  void start_with_node(bool is_new, bool bootstrapped, const Progress& progress, const Deadline& deadline);
  void write_kubeconfigs() const;
  void await_api_server(kube::Client& client, bool bootstrapped, const Deadline& deadline);

  Directory directory_;
  Spec& spec_;
  const HeldProgram own_program_{std::filesystem::read_symlink("/proc/self/exe")};
  net::ReservedPort port_;
  ServerGroup group_;
  std::unique_ptr<Node> node_;
};

}  // namespace slipway::cluster
