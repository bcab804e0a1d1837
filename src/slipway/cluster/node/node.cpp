#include "slipway/cluster/node/node.hpp"

#include <fmt/core.h>

#include "slipway/base/backoff.hpp"
#include "slipway/cluster/network/outbound.hpp"
#include "slipway/cluster/node/config.hpp"
#include "slipway/cluster/node/objects.hpp"
#include "slipway/cluster/node/pod_shutdown.hpp"
#include "slipway/cluster/servers/flags.hpp"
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

std::string masquerading_rules(const NodeRecord& node) {
  return fmt::format(
      "add table ip slipway; add chain ip slipway outbound {{ type nat hook postrouting priority srcnat; }}; "
      "add rule ip slipway outbound ip saddr {} oifname {} masquerade",
      node.pod_range, node_layout::outbound_interface);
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

Node::Node(Record& cluster, NodeRecord& record, const Origin& origin, ServerGroup& servers,
           const HeldProgram& slipway, const sandbox::Delegation* cgroups)
    : directory_{servers.directory()},
      cluster_{cluster},
      record_{record},
      servers_{servers},
      slipway_{slipway},
      cgroups_{cgroups},
      is_new_{origin.is_new()},
      has_past_{!is_new_ || origin.kind == Origin::Kind::snapshot},
      api_port_{take_port(cluster.port)},
      registry_port_{take_port(cluster.registry_port)} {
  if (!is_new_ && record.id_map != ids_.to_string()) {
    throw Error{fmt::format("its files belong to {}, but you now have {}", record.id_map, ids_.to_string()),
                "restore your ranges in /etc/subuid and /etc/subgid"};
  }
  record.id_map = ids_.to_string();
}

std::vector<Step> Node::steps(const Progress& progress) {
  std::vector<Step> all{
      {.name = "sandbox", .after = {"data"}, .launch = std::bind_front(&Node::make_sandbox, this)}};
  for (const auto& part : {runtime_steps(progress), agent_steps(), readiness_steps(progress)}) {
    all.insert(all.end(), part.begin(), part.end());
  }
  return all;
}

/// containerd, the registry and the way out.
std::vector<Step> Node::runtime_steps(const Progress& progress) {
  const auto announce = [this](const Deadline&) {
    access_.emplace(NodeAccess::announce(directory_, record_, sandbox_.pid(), cluster_.registry_port));
  };
  const auto masquerade = [this](const Deadline& deadline) {
    sandbox_.run(tool_command({"nft", masquerading_rules(record_)}), deadline);
  };
  const auto open_way_out = [this, progress](const Deadline& deadline) {
    configure_dns(directory_, record_,
                  start_outbound(cluster_, sandbox_, servers_, progress, deadline.stop()), ids_);
  };
  return {{.name = "image-routes", .after = {"sandbox"}, .launch = announce},
          {.name = "registry",
           .after = {"sandbox"},
           .launch = launching("registry"),
           .wait = awaiting_port(node_layout::registry_address, cluster_.registry_port),
           .server = "registry"},
          {.name = "containerd", .after = {"image-routes"}, .launch = launching("containerd")},
          {.name = "masquerading", .after = {"sandbox"}, .wait = masquerade, .server = "nft"},
          {.name = "outbound", .after = {"sandbox"}, .launch = open_way_out},
          {.name = "pause-image",
           .after = {"registry", "containerd"},
           .wait = std::bind_front(&Node::load_pause_image, this),
           .server = "containerd"}};
}

/// The API server's clients, each as early as it can start without a failed try. One that is refused backs
/// off for a second. But the API server listens long before it answers, and from then on a client's first
/// request simply waits.
std::vector<Step> Node::agent_steps() {
  const auto launch_scheduler = [this](const Deadline&) {
    servers_.launch("kube-scheduler", Role::auxiliary, scheduler_flags(cluster_), joining_network());
  };
  return {{.name = "api-listens",
           .after = {"sandbox"},
           .wait = awaiting_port("127.0.0.1", cluster_.port),
           .server = "kube-apiserver"},
          {.name = "scheduler", .after = {"api-listens"}, .launch = launch_scheduler},
          {.name = "coredns", .after = {"api-listens", "outbound"}, .launch = launching("coredns")},
          {.name = "api-answers",
           .after = {"api-listens"},
           .wait = std::bind_front(&Node::recall_past, this),
           .server = "kube-apiserver"},
          {.name = "kubelet",
           .after = {"pause-image", "masquerading", has_past_ ? "api-answers" : "api-listens"},
           .launch = launching("kubelet")},
          // kube-proxy sleeps for a second if the Node is not there.
          {.name = "registration",
           .after = {"kubelet", "api-answers"},
           .wait = awaiting_answer(kube::builtin::nodes().path({}, record_.name)),
           .server = "kubelet"},
          {.name = "kube-proxy", .after = {"registration"}, .launch = launching("kube-proxy")}};
}

std::vector<Step> Node::readiness_steps(const Progress& progress) {
  const auto keep_policies = [this](const Deadline&) {
    policies_.emplace(client(), cgroups_ != nullptr, logging_to(servers_.open_log("node-policies")));
  };
  const auto await_policies = [this](const Deadline& deadline) {
    if (!has_past_) policies_->await_effect(deadline);
  };
  return {{.name = "policies", .after = {"api-answers"}, .launch = keep_policies},
          {.name = "admission",
           .after = {"policies", "api-server"},
           .wait = await_policies,
           .server = "kube-apiserver"},
          {.name = "objects",
           .after = {"api-server", "registration"},
           .wait = std::bind_front(&Node::write_objects, this, progress),
           .server = "kube-apiserver"},
          {.name = "node-controllers",
           .after = {"objects"},
           .launch = [this](const Deadline&) { start_controllers(); }},
          {.name = "node-ready",
           .after = {"node-controllers"},
           .wait = [this](const Deadline& deadline) { await_node(client(), record_, deadline); },
           .server = "kubelet"},
          {.name = "services",
           .after = {"node-ready", "kube-proxy"},
           .wait = awaiting_port(node_layout::api_service_address, 443),
           .server = "kube-proxy"},
          {.name = "dns",
           .after = {"node-ready", "coredns"},
           .wait = awaiting_port(record_.address, 53),
           .server = "coredns"},
          {.name = "metrics",
           .after = {"objects"},
           .wait = std::bind_front(&Node::offer_metrics, this, progress),
           .server = "kube-proxy"},
          // The controller manager, which starts next, would sleep for a second if this failed.
          {.name = "node",
           .after = {"services", "dns", "scheduler", "admission", "metrics"},
           .wait = awaiting_answer("/healthz"),
           .server = "kube-apiserver"}};
}

Node::Action Node::launching(std::string program) {
  return [this, program = std::move(program)](const Deadline&) {
    servers_.launch(program, Role::auxiliary,
                    [this, program, command = server_command(program, cluster_, record_)] {
                      return sandbox_.spawn(command, servers_.open_log(program).get());
                    });
  };
}

Node::Action Node::awaiting_port(std::string address, int port) const {
  return std::bind_front(await_listener, std::cref(sandbox_), std::move(address), port);
}

Node::Action Node::awaiting_answer(std::string path) {
  return [this, path = std::move(path)](const Deadline& deadline) {
    await_success(client(), {.path = path}, deadline);
  };
}

std::function<bool()> Node::joining_network() const {
  return sandbox::joining_network(sandbox_.pid());
}

void Node::make_sandbox(const Deadline& deadline) {
  const std::string init{sandbox::init_command};
  const auto log = servers_.open_log(init);
  const auto cgroup = cgroups_ != nullptr ? cgroups_->make_room_for("node-" + record_.name, ids_) : Path{};
  servers_.adopt_node_init(
      init,
      sandbox_.start(slipway_.as_program_of(servers_.command_for(init, {}, log)),
                     configure_node(directory_, cluster_, record_, ids_, cgroup, deadline), ids_, deadline));
  gateway_.emplace(directory_, sandbox_, record_.pod_range, std::move(api_port_), std::move(registry_port_));
  client_.emplace(admin_connection(directory_, cluster_));
  if (cgroups_ != nullptr) metrics_.emplace(directory_, sandbox_, record_, client());
}

void Node::load_pause_image(const Deadline& deadline) const {
  const auto pause = oci::pack(
      {.program = cluster_.component("catatonit").path, .arguments = {"-P"}, .packing = oci::Packing::plain},
      deadline);
  access_->load({.image = pause}, oci::Reference::parse(node_layout::pause_image), {}, deadline);
}

/// Until the server listens, the gateway would take each connection and close it, and the client would back
/// off.
void Node::await_api_server(StartupProbe probe, const Deadline& deadline) {
  await_listener(sandbox_, "127.0.0.1", cluster_.port, deadline);
  await_startup(client(), probe, deadline);
}

/// Once the API server answers, corrects what its objects say of an earlier run.
void Node::recall_past(const Deadline& deadline) {
  await_success(client(), {.path = "/livez/ping"}, deadline);
  if (!has_past_) return;
  withdraw_readiness(client(), record_, deadline);
  if (is_new_) make_volume_directories(client(), sandbox_, deadline);
}

void Node::write_objects(const Progress& progress, const Deadline& deadline) {
  // The kubelet tells each pod this Service's address.
  await_success(client(), {.path = kube::builtin::services().path("default", "kubernetes")}, deadline);
  try {
    if (is_new_) create_node_objects(client(), record_, directory_.path(), deadline);
    publish_ports(client(), cluster_, record_, deadline);
  } catch (const kube::ApiError& error) {
    if (!has_past_) throw;
    progress.warning("cannot tell the cluster its new ports: " + error.message());
  }
}

void Node::start_controllers() {
  controllers_.emplace(client(), sandbox_, logging_to(servers_.open_log("node-controllers")));
  images_.emplace(directory_, client(), sandbox_, gateway_->registry_traffic(),
                  logging_to(servers_.open_log("node-images")));
}

void Node::offer_metrics(const Progress& progress, const Deadline& deadline) try {
  if (metrics_) {
    await_listener(sandbox_, metrics_->publish(deadline), 443, deadline);
    metrics_->register_api(deadline);
  } else if (has_past_) {
    MetricsService::withdraw(client(), deadline);
  }
} catch (const kube::ApiError& error) {
  // A webhook for these objects may be a pod that is yet to start.
  if (!has_past_) throw;
  progress.warning("cannot set up the metrics API: " + error.message());
}

void Node::shut_down_pods(const Deadline& grace) {
  sandbox_.kill("kubelet", Deadline{1min, grace.stop()});
  cluster::shut_down_pods(client(), sandbox_, grace);
}

}  // namespace slipway::cluster
