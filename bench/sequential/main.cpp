// The baseline for a node's start: Slipway's programs, flags and sandbox, but from an empty etcd, each server
// after the one that it needs, and with the controllers left to make the node fit for pods. It prints the
// time at which a pod could be created, as `date +%s.%N` would, and removes the node.

#include <fmt/core.h>

#include "slipway/base/process/own_program.hpp"
#include "slipway/cluster/etcd/election.hpp"
#include "slipway/cluster/node/data_plane.hpp"
#include "slipway/cluster/resolution.hpp"
#include "slipway/cluster/servers/flags.hpp"
#include "slipway/cluster/startup_probe.hpp"
#include "slipway/cluster/state/keys.hpp"
#include "slipway/kube/kubeconfig.hpp"
#include "slipway/kube/object.hpp"
#include "slipway/kube/watch.hpp"
#include "slipway/sandbox/init/init.hpp"

namespace slipway::cluster {
namespace {

using namespace std::chrono_literals;

void await_fitness_for_pods(kube::Client& client, const Deadline& deadline) {
  await_success(client, {.path = kube::builtin::service_accounts().path("default", "default")}, deadline);
  await_success(client, {.path = kube::builtin::config_maps().path("default", "kube-root-ca.crt")}, deadline);
  kube::watch(client, {kube::builtin::nodes()}, deadline, [](const kube::WatchEvent& event) {
    return event.objects.empty() || !kube::condition_of(event.objects[0], "Ready").is_true() ||
           !items_at(event.objects[0], {"spec", "taints"}).empty();
  });
}

void start_control_plane(const Record& record, DataPlane& plane, ServerGroup& servers,
                         const Deadline& deadline) {
  auto& client = plane.node_context().client;
  servers.launch("kube-apiserver", Role::vital, apiserver_flags(record), plane.joining_network());
  await_startup(client, {}, deadline);
  write_file(servers.directory().path() / controllers_kubeconfig,
             kube::format_kubeconfig(client.connection(), "baseline"));
  servers.launch("kube-controller-manager", Role::auxiliary, controller_manager_flags(record),
                 plane.joining_network());
}

/// One after another, those of `steps` that have these names.
void take_steps(const std::vector<Step>& steps, std::initializer_list<std::string_view> names,
                const Deadline& deadline) {
  for (const auto name : names) {
    const auto& step = *std::ranges::find(steps, name, &Step::name);
    if (step.launch) step.launch(deadline);
    if (step.wait) step.wait(deadline);
  }
}

void start_in_sequence(const Directory& directory, int lock_fd) {
  const Deadline deadline{2min};
  auto [record, origin] = resolve({.node = true});
  write_keys(directory, record);
  ServerGroup servers{directory, record, Durability::disposable, lock_fd};
  servers.launch("etcd", Role::vital, etcd_flags(record, Durability::disposable));
  elect_etcd(directory, deadline);

  const HeldProgram program{this_program()};
  DataPlane plane{record, origin, servers, program, nullptr, {}};
  const auto steps = plane.steps({});
  take_steps(steps, {"hub", "hub-rules"}, deadline);
  start_control_plane(record, plane, servers, deadline);
  take_steps(steps, {"registry", "outbound", "scheduler", "coredns"}, deadline);
  Node node{plane.node_context(), record.data_plane->nodes.front(), origin, servers, deadline};
  take_steps(node.steps({}),
             {"registry", "containerd", "firewall", "images", "kubelet", "registration", "kube-proxy"},
             deadline);
  await_fitness_for_pods(plane.node_context().client, deadline);
  fmt::print("{:.6f}\n",
             std::chrono::duration<double>{std::chrono::system_clock::now().time_since_epoch()}.count());
}

}  // namespace
}  // namespace slipway::cluster

int main(int argc, char** argv) try {
  using namespace slipway;
  if (argc == 2 && argv[1] == sandbox::init_command) {
    sandbox::run_init();
    return 0;
  }
  const auto directory = cluster::Directory::unnamed();
  cluster::start_in_sequence(directory, directory.create({}).fd());
  directory.discard();
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
