#include "slipway/cluster/supervisor/startup.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "slipway/base/backoff.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/cluster/etcd/election.hpp"
#include "slipway/cluster/etcd/snapshot_file.hpp"
#include "slipway/cluster/node/data_plane.hpp"
#include "slipway/cluster/servers/flags.hpp"
#include "slipway/cluster/startup_probe.hpp"
#include "slipway/cluster/state/keys.hpp"
#include "slipway/cluster/supervisor/seed.hpp"
#include "slipway/kube/kubeconfig.hpp"

namespace slipway::cluster {

using namespace std::chrono_literals;

Servers::Servers(Directory directory, Record& record, Durability durability, int lock_fd,
                 const sandbox::Delegation* cgroups, SaveNodes save_nodes)
    : directory_{std::move(directory)},
      record_{record},
      durability_{durability},
      lock_fd_{lock_fd},
      cgroups_{cgroups},
      save_nodes_{std::move(save_nodes)},
      group_{directory_, record, durability, lock_fd} {}

Servers::~Servers() {
  stop_all();
}

void Servers::start(const Origin& origin, const Progress& progress, const Deadline& deadline, Duties duties) {
  constexpr int most_ports_tried = 5;
  if (record_.has_nodes())
    plane_ = std::make_unique<DataPlane>(record_, origin, group_, own_program_, cgroups_, save_nodes_);
  const auto steps = steps_for(origin, progress);
  StepRunner runner{group_, progress, std::move(duties)};
  retry_up_to(
      most_ports_tried, [&] { runner.run(steps, deadline); },
      [&](const Error&) { return give_up_port_if_taken(deadline); });
  write_file(directory_.log_of("start"), runner.timings() + (plane_ ? plane_->node_timings() : ""));
}

/// The API server takes longest, so all of the nodes that can do without it starts while it does.
std::vector<Step> Servers::steps_for(const Origin& origin, const Progress& progress) {
  const Step data{.name = "data", .launch = std::bind_front(&Servers::prepare_data, this, origin, progress)};
  const Step etcd{.name = "etcd", .after = {"data"}, .launch = [this](const Deadline&) { launch_etcd(); }};
  const Step election{.name = "election",
                      .after = {"etcd"},
                      .wait = [this](const Deadline& deadline) { elect_etcd(directory_, deadline); },
                      .server = "etcd"};
  Step api_server{.name = "api-server",
                  .after = {"etcd"},
                  .launch = [this](const Deadline&) { launch_api_server(); },
                  .wait = std::bind_front(&Servers::await_api_server, this, origin.is_new()),
                  .server = record_.api_server()};
  const Step controllers{.name = "controllers",
                         .after = {plane_ ? "data-plane" : "api-server"},
                         .launch = [this](const Deadline&) { launch_controllers(); }};
  if (plane_) api_server.after.emplace_back("hub");

  std::vector steps{data, etcd, election, controllers};
  if (origin.kind == Origin::Kind::snapshot) {
    steps.push_back({.name = "restore",
                     .after = {"election"},
                     .wait = std::bind_front(&Servers::restore_objects, this, origin),
                     .server = "etcd"});
    api_server.after.emplace_back("restore");
  }
  steps.push_back(api_server);
  if (plane_) std::ranges::move(plane_->steps(progress), std::back_inserter(steps));
  return steps;
}

void Servers::prepare_data(const Origin& origin, const Progress& progress, const Deadline& deadline) {
  if (origin.is_new()) {
    write_keys(directory_, record_);
  } else if (!path_exists(directory_.etcd_data())) {
    throw Error{"its data is gone from " + directory_.etcd_data().string(),
                "restore that directory, or delete the cluster"};
  }
  is_bootstrapped_ = origin.kind == Origin::Kind::seed
                         ? plant_seed(directory_, record_, cgroups_ != nullptr, lock_fd_, progress, deadline)
                         : origin.kind != Origin::Kind::nothing;
}

void Servers::launch_etcd() {
  // One that was killed has left its sockets, and the next could not listen there.
  const auto remove_sockets = [directory = std::make_shared<Fd>(open_file(directory_.path(), O_PATH))] {
    for (const auto socket : {etcd_client_socket, etcd_peer_socket})
      unlinkat(directory->get(), socket.data(), 0);
    return true;
  };
  group_.launch("etcd", Role::vital, etcd_flags(record_, durability_), remove_sockets);
}

void Servers::restore_objects(const Origin& origin, const Deadline& deadline) const {
  EtcdClient{directory_, deadline}.write_all(open_snapshot_of(origin).entries());
}

void Servers::launch_api_server() {
  if (!plane_) {
    port_ = net::reserve_port(record_.port);
    record_.port = port_.number;
  }
  group_.launch(record_.api_server(), Role::vital,
                record_.is_kcp() ? kcp_arguments(record_) : apiserver_flags(record_),
                plane_ ? plane_->joining_network() : nullptr);
  write_kubeconfigs();
}

void Servers::await_api_server(bool is_new, const Deadline& deadline) const {
  const StartupProbe probe{.bootstrapped = is_bootstrapped_,
                           .precedes_controllers = is_new && record_.controllers != Controllers::none};
  if (plane_) return plane_->await_api_server(probe, deadline);
  kube::Client client{admin_connection(directory_, record_)};
  record_.is_kcp() ? await_kcp(client, deadline) : await_startup(client, probe, deadline);
}

void Servers::launch_controllers() {
  if (record_.controllers == Controllers::none) return;
  group_.launch("kube-controller-manager", Role::auxiliary, controller_manager_flags(record_),
                plane_ ? plane_->joining_network() : nullptr);
}

/// A reserved port is safe from whoever asks for any port, but not from one who names it. With nodes it is
/// listening already.
bool Servers::give_up_port_if_taken(const Deadline& deadline) {
  if (plane_ || !port_.socket) return false;
  group_.stop(record_.api_server());
  if (!net::dial("127.0.0.1", port_.number, deadline.at_most(1s))) return false;
  record_.port = 0;
  return true;
}

void Servers::write_kubeconfigs() const {
  const auto admin = admin_connection(directory_, record_);
  const auto text = kube::format_kubeconfig(admin, record_.context_name());
  write_file(directory_.path() / controllers_kubeconfig, text);
  // Users and their tools edit the other one, so it is replaced only when it no longer leads here.
  const auto path = directory_.kubeconfig();
  if (!path_exists(path) || !contains(read_file(path), admin.server)) write_file(path, text);
}

void Servers::note_move(const Directory& directory) {
  directory_ = directory;
  group_.note_move(directory);
  remove_tree(directory_.kubeconfig());
  write_kubeconfigs();
}

std::vector<ServerRestarts> Servers::restarts() const {
  auto all = group_.restarts();
  if (plane_) std::ranges::move(plane_->restarts(), std::back_inserter(all));
  return all;
}

void Servers::stop_all() {
  plane_.reset();
  group_.stop_all();
}

}  // namespace slipway::cluster
