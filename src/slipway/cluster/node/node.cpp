#include "slipway/cluster/node/node.hpp"

#include <fmt/core.h>

#include "slipway/base/backoff.hpp"
#include "slipway/cluster/network/outbound.hpp"
#include "slipway/cluster/node/access.hpp"
#include "slipway/cluster/node/config.hpp"
#include "slipway/cluster/node/objects.hpp"
#include "slipway/cluster/node/pod_shutdown.hpp"
#include "slipway/cluster/servers/flags.hpp"
#include "slipway/cluster/startup_probe.hpp"
#include "slipway/cluster/state/keys.hpp"
#include "slipway/cluster/state/node_layout.hpp"
#include "slipway/oci/pack/pack.hpp"
#include "slipway/sandbox/init/init.hpp"
#include "slipway/sandbox/namespaces.hpp"

namespace slipway::cluster {
namespace {

using namespace std::chrono_literals;

net::ReservedPort take_port(int& preferred) {
  auto port = net::reserve_port(preferred);
  net::start_listening(port);
  preferred = port.number;
  return port;
}

/// Nothing can be watched for a port to open.
void await_listener(const sandbox::Sandbox& sandbox, const std::string& address, int port,
                    const Deadline& deadline) {
  if (poll_until({10ms, 10ms}, deadline,
                 [&] { return sandbox.connect(address, port, deadline.at_most(20ms)); }))
    return;
  throw TimedOut{fmt::format("nothing answers at {}:{}", address, port)};
}

std::string masquerading_rules() {
  return fmt::format(
      "add table ip slipway; add chain ip slipway outbound {{ type nat hook postrouting priority srcnat; }}; "
      "add rule ip slipway outbound ip saddr {} oifname {} masquerade",
      node_layout::pod_range, node_layout::outbound_interface);
}

/// Writes each warning to a log, for what happens long after the start.
Progress logging_to(Fd log) {
  return Progress{[file = std::make_shared<Fd>(std::move(log))](const ProgressEvent& event) {
    try {
      write_all(file->get(), event.text + "\n");
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a full disk is no reason to stop the cluster
    }
  }};
}

}  // namespace

Node::Node(bool is_new, Spec& spec, ServerGroup& servers, const HeldProgram& slipway,
           const Deadline& deadline)
    : directory_{servers.directory()}, spec_{spec}, servers_{servers}, is_new_{is_new} {
  if (!is_new_ && spec.id_map != ids_.to_string()) {
    throw Error{fmt::format("its files belong to {}, but you now have {}", spec.id_map, ids_.to_string()),
                "restore your ranges in /etc/subuid and /etc/subgid"};
  }
  spec.id_map = ids_.to_string();
  auto api = take_port(spec.port);
  auto registry = take_port(spec.registry_port);

  const std::string init{sandbox::init_command};
  const auto log = servers_.open_log(init);
  servers_.adopt_node_init(init,
                           sandbox_.start(slipway.as_program_of(servers_.command_for(init, {}, log)),
                                          configure_node(directory_, spec, ids_, deadline), ids_, deadline));
  gateway_.emplace(directory_, sandbox_, std::move(api), std::move(registry));
  client_.emplace(admin_connection(directory_, spec));
}

std::function<bool()> Node::joining_network() const {
  return sandbox::joining_network(sandbox_.pid());
}

void Node::launch(const std::string& program) {
  servers_.launch(program, Role::auxiliary, [this, program, command = server_command(program, spec_)] {
    return sandbox_.spawn(command, servers_.open_log(program).get());
  });
}

void Node::await_port(const std::string& program, const std::string& address, int port,
                      const Deadline& deadline) {
  servers_.await(program, deadline,
                 [&](const Deadline& until) { await_listener(sandbox_, address, port, until); });
}

void Node::start_runtime(const Progress& progress, const Deadline& deadline) {
  const auto access = NodeAccess::announce(directory_, sandbox_.pid(), spec_.registry_port);
  launch("registry");
  launch("containerd");
  sandbox_.run(tool_command({"nft", masquerading_rules()}), deadline);
  configure_dns(directory_, start_outbound(spec_, sandbox_, servers_, progress, deadline.stop()), ids_);

  const auto pause = oci::pack(
      {.program = spec_.component("catatonit").path, .arguments = {"-P"}, .packing = oci::Packing::plain},
      deadline);
  await_port("registry", node_layout::registry_address, spec_.registry_port, deadline);
  servers_.await("containerd", deadline, [&](const Deadline& until) {
    access.load({.image = pause}, oci::Reference::parse(node_layout::pause_image), {}, until);
  });
}

void Node::await_answer(const kube::Call& call, const std::string& program, const Deadline& deadline) {
  servers_.await(program, deadline, [&](const Deadline& until) { await_success(client(), call, until); });
}

/// A client that is refused backs off for a second. But the API server listens long before it answers, and
/// from then on a client's first request simply waits.
void Node::start_agents(const Deadline& deadline) {
  await_port("kube-apiserver", "127.0.0.1", spec_.port, deadline);
  servers_.launch("kube-scheduler", Role::auxiliary, scheduler_flags(spec_), joining_network());
  launch("coredns");
  if (!has_past_) launch("kubelet");
  await_answer({.path = "/livez/ping"}, "kube-apiserver", deadline);
  if (has_past_) {
    servers_.await("kube-apiserver", deadline, [&](const Deadline& until) {
      withdraw_readiness(client(), until);
      if (is_new_) make_volume_directories(client(), sandbox_, until);
    });
    launch("kubelet");
  }
  // kube-proxy sleeps for a second if the Node is not there.
  await_answer({.path = kube::builtin::nodes().path({}, node_layout::name)}, "kubelet", deadline);
  launch("kube-proxy");
}

void Node::await_ready(const Progress& progress, const Deadline& deadline) {
  // The kubelet tells each pod this Service's address.
  await_answer({.path = kube::builtin::services().path("default", "kubernetes")}, "kube-apiserver", deadline);
  servers_.await("kube-apiserver", deadline, [&](const Deadline& until) {
    try {
      if (is_new_) create_node_objects(client(), directory_.path(), until);
      publish_ports(client(), spec_, until);
    } catch (const kube::ApiError& error) {
      if (!has_past_) throw;
      progress.warning("cannot tell the cluster its new ports: " + error.message());
    }
  });
  const auto log = logging_to(servers_.open_log("node-controllers"));
  resize_guard_.emplace(client(), log);
  controllers_.emplace(client(), sandbox_, log);
  images_.emplace(directory_, client(), sandbox_, gateway_->registry_traffic(),
                  logging_to(servers_.open_log("node-images")));
  servers_.await("kubelet", deadline, [&](const Deadline& until) { await_node(client(), until); });
  await_port("kube-proxy", node_layout::api_service_address, 443, deadline);
  await_port("coredns", node_layout::address, 53, deadline);
  // The controller manager, which starts next, would sleep for a second if this failed.
  await_answer({.path = "/healthz"}, "kube-apiserver", deadline);
}

void Node::shut_down_pods(const Deadline& grace) {
  sandbox_.kill("kubelet", Deadline{1min, grace.stop()});
  cluster::shut_down_pods(client(), sandbox_, grace);
}

}  // namespace slipway::cluster
