#include "slipway/cluster/supervisor/startup.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "slipway/base/backoff.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/cluster/etcd/snapshot_file.hpp"
#include "slipway/cluster/node/node.hpp"
#include "slipway/cluster/resolution.hpp"
#include "slipway/cluster/servers/flags.hpp"
#include "slipway/cluster/startup_probe.hpp"
#include "slipway/cluster/state/keys.hpp"
#include "slipway/kube/kubeconfig.hpp"

namespace slipway::cluster {
namespace {

using namespace std::chrono_literals;

constexpr int most_ports_tried = 5;

}  // namespace

Servers::Servers(Directory directory, Spec& spec, int lock_fd)
    : directory_{std::move(directory)}, spec_{spec}, group_{directory_, spec, lock_fd} {}

Servers::~Servers() {
  stop_all();
}

void Servers::start(bool bootstrapped, const Progress& progress, const Deadline& deadline) {
  start_etcd();
  if (!spec_.snapshot.empty()) restore_snapshot(deadline);
  spec_.node ? start_with_node(!directory_.is_committed(), bootstrapped, progress, deadline)
             : start_alone(bootstrapped, deadline);
}

void Servers::start_etcd() {
  // One that was killed has left its sockets, and the next could not listen there.
  const auto remove_sockets = [directory = std::make_shared<Fd>(open_file(directory_.path(), O_PATH))] {
    for (const auto socket : {etcd_client_socket, etcd_peer_socket})
      unlinkat(directory->get(), socket.data(), 0);
    return true;
  };
  group_.launch("etcd", Role::vital, etcd_flags(spec_), remove_sockets);
}

void Servers::restart_node(const Deadline& deadline) {
  for (Backoff backoff{1s, 10s};;) {
    try {
      node_.reset();
      group_.stop_all_but_etcd();
      recover_components(spec_, {.stop = deadline.stop()});
      start_with_node(false, true, {}, deadline);
      return start_controllers();
    } catch (const Error&) {
      if (!backoff.pause(deadline)) throw;
    }
  }
}

void Servers::restore_snapshot(const Deadline& deadline) {
  const SnapshotFile snapshot{Snapshot{spec_.snapshot}};
  if (snapshot.digest() != spec_.snapshot_digest) {
    throw Error{spec_.snapshot.string() + " has been replaced meanwhile",
                "start the cluster or the pool again"};
  }
  const auto entries = snapshot.entries();
  group_.await("etcd", deadline, [&](const Deadline& until) {
    EtcdClient etcd{directory_, until};
    etcd.await();
    etcd.write_all(entries);
  });
}

void Servers::start_alone(bool bootstrapped, const Deadline& deadline) {
  for (int tries = 1;; ++tries) {
    port_ = net::reserve_port(tries == 1 ? spec_.port : 0);
    spec_.port = port_.number;
    group_.launch(spec_.api_server(), Role::vital, spec_.kcp ? kcp_arguments(spec_) : apiserver_flags(spec_));
    write_kubeconfigs();
    try {
      kube::Client client{admin_connection(directory_, spec_)};
      return await_api_server(client, bootstrapped, deadline);
    } catch (const Error& error) {
      if (tries == most_ports_tried || !contains(error.message(), "address already in use")) throw;
    }
    group_.stop_last();
  }
}

/// The API server takes longest, so all that can do without it starts while it does.
void Servers::start_with_node(bool is_new, bool bootstrapped, const Progress& progress,
                              const Deadline& deadline) {
  node_ = std::make_unique<Node>(is_new, spec_, group_, own_program_, deadline);
  group_.launch("kube-apiserver", Role::vital, apiserver_flags(spec_), node_->joining_network());
  write_kubeconfigs();
  node_->start_runtime(progress, deadline);
  node_->start_agents(deadline);
  await_api_server(node_->client(), bootstrapped, deadline);
  node_->await_ready(progress, deadline);
}

void Servers::write_kubeconfigs() const {
  const auto admin = admin_connection(directory_, spec_);
  const auto text = kube::format_kubeconfig(admin, spec_.name.empty() ? "slipway" : "slipway-" + spec_.name);
  write_file(directory_.path() / controllers_kubeconfig, text);
  // Users and their tools edit the other one, so it is replaced only when it no longer leads here.
  const auto path = directory_.kubeconfig();
  if (!path_exists(path) || !contains(read_file(path), admin.server)) write_file(path, text);
}

void Servers::await_api_server(kube::Client& client, bool bootstrapped, const Deadline& deadline) {
  const StartupProbe probe{
      .bootstrapped = bootstrapped,
      .precedes_controllers = spec_.controllers != Controllers::none && !directory_.is_committed()};
  group_.await(spec_.api_server(), deadline, [&](const Deadline& until) {
    spec_.kcp ? await_kcp(client, until) : await_startup(client, probe, until);
  });
}

void Servers::start_controllers() {
  if (spec_.controllers == Controllers::none) return;
  group_.launch("kube-controller-manager", Role::auxiliary, controller_manager_flags(spec_),
                node_ ? node_->joining_network() : nullptr);
}

void Servers::note_move(const Directory& directory) {
  directory_ = directory;
  group_.note_move(directory);
  remove_tree(directory_.kubeconfig());
  write_kubeconfigs();
}

void Servers::stop_all() {
  node_.reset();
  group_.stop_all();
}

}  // namespace slipway::cluster
