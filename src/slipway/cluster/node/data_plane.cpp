#include "slipway/cluster/node/data_plane.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <csignal>

#include "slipway/base/parallel.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/cluster/network/outbound.hpp"
#include "slipway/cluster/node/access.hpp"
#include "slipway/cluster/node/archives.hpp"
#include "slipway/cluster/node/images/requests.hpp"
#include "slipway/cluster/node/objects.hpp"
#include "slipway/cluster/node/pod_shutdown.hpp"
#include "slipway/cluster/node/requests.hpp"
#include "slipway/cluster/servers/flags.hpp"
#include "slipway/cluster/state/keys.hpp"
#include "slipway/cluster/state/migration.hpp"
#include "slipway/sandbox/namespaces.hpp"

namespace slipway::cluster {
namespace {

using namespace std::chrono_literals;

Fd take_port(int& preferred) {
  auto port = net::reserve_port(preferred);
  net::start_listening(port);
  preferred = port.number;
  return std::move(port.socket);
}

std::vector<Fd> take_api_ports(Record& record) {
  const auto& api = record.data_plane->api;
  std::vector<Fd> sockets;
  const auto reserved =
      api.port == 0 ? net::reserve_port(record.port) : net::ReservedPort{.number = api.port};
  record.port = reserved.number;
  if (api.address != "0.0.0.0")
    sockets.push_back(take_host_port({.host_port = record.port, .node_port = node_layout::api_port}));
  if (!is_one_of(api.address, {"", "127.0.0.1"}))
    sockets.push_back(take_host_port({api.address, record.port, node_layout::api_port}));
  return sockets;
}

std::vector<std::vector<Fd>> take_all_published_ports(const DataPlaneRecord& plane) {
  std::vector<std::vector<Fd>> sockets;
  std::ranges::transform(plane.nodes, std::back_inserter(sockets), take_published_ports);
  return sockets;
}

const Record& with_owner(Record& record, const sandbox::IdMap& ids, bool is_new) {
  auto& stored = record.data_plane->id_map;
  if (!is_new && stored != ids.to_string()) {
    throw Error{fmt::format("its files belong to {}, but you now have {}", stored, ids.to_string()),
                "restore your ranges in /etc/subuid and /etc/subgid"};
  }
  stored = ids.to_string();
  return record;
}

}  // namespace

DataPlane::DataPlane(Record& record, Origin origin, ServerGroup& servers, const HeldProgram& slipway,
                     const sandbox::Delegation* cgroups, NodeSet::Save save)
    : anchor_{open_file(servers.directory().path(), O_PATH)},
      directory_{fmt::format("/proc/self/fd/{}", anchor_.get())},
      origin_{std::move(origin)},
      has_past_{!origin_.is_new() || origin_.kind == Origin::Kind::snapshot},
      published_{take_all_published_ports(*record.data_plane)},
      api_ports_{take_api_ports(record)},
      registry_port_{take_port(record.data_plane->registry_port)},
      record_{with_owner(record, ids_, origin_.is_new())},
      servers_{servers},
      slipway_{slipway},
      cgroups_{cgroups},
      save_{std::move(save)} {}

std::vector<Step> DataPlane::steps(const Progress& progress) {
  auto all = hub_steps(progress);
  std::ranges::move(api_steps(progress), std::back_inserter(all));
  if (record_.data_plane->system.server_pods && !has_past_) {
    const auto await_pods = [this](const Deadline& deadline) {
      await_server_pods(*client_, record_.data_plane->nodes.size(), deadline);
    };
    all.push_back(
        {.name = "server-pods", .after = {"controllers"}, .wait = await_pods, .server = "kube-system"});
  }
  return all;
}

/// What can do without the API server. The nodes have threads of their own, and their own steps.
std::vector<Step> DataPlane::hub_steps(const Progress& progress) {
  const auto launch_registry = [this](const Deadline& deadline) {
    if (origin_.kind == Origin::Kind::snapshot)
      restore_registry(open_snapshot_of(origin_), directory_, hub_->sandbox(), deadline);
    NodeAccess::announce(directory_, record_, hub_->sandbox().pid());
    hub_->launch_registry();
  };
  const auto boot_nodes = [this, progress](const Deadline& deadline) {
    nodes_->boot_all({origin_, progress, deadline});
  };
  const auto open_way_out = [this, progress](const Deadline& deadline) {
    has_outbound_ = start_outbound(record_, hub_->sandbox(), servers_, progress, deadline.stop());
  };
  return {{.name = "hub", .after = {"data"}, .launch = std::bind_front(&DataPlane::make_hub, this)},
          {.name = "hub-rules",
           .after = {"hub"},
           .wait = [this](const Deadline& deadline) { hub_->load_rules(deadline); },
           .server = "nft"},
          {.name = "registry", .after = {"hub"}, .launch = launch_registry},
          {.name = "nodes",
           .after = {"registry"},
           .launch = boot_nodes,
           .wait = [this](const Deadline& deadline) { node_timings_ = nodes_->await_all(deadline.stop()); },
           .server = "the nodes"},
          {.name = "outbound", .after = {"hub"}, .launch = open_way_out}};
}

/// The API server's clients, each as early as it can start without a failed try.
std::vector<Step> DataPlane::api_steps(const Progress& progress) {
  const auto launch_scheduler = [this](const Deadline&) {
    servers_.launch("kube-scheduler", Role::auxiliary, scheduler_flags(record_), joining_network());
  };
  const auto launch_dns = [this](const Deadline&) {
    dns_.emplace(directory_, record_, hub_->setup(), hub_->sandbox(), servers_, has_outbound_);
  };
  const auto keep_policies = [this](const Deadline&) {
    policies_.emplace(*client_, cgroups_ != nullptr, log_named("node-policies"));
    firewall_->follow();
  };
  const auto await_policies = [this](const Deadline& deadline) {
    if (!has_past_) policies_->await_effect(deadline);
  };
  // If that takes too long, the node tells why.
  const auto await_first_node = [this](const Deadline& deadline) {
    await_success(*client_, {.path = kube::builtin::nodes().path({}, nodes_->records().front().name)},
                  Deadline{deadline.stop()});
  };
  const auto launch_proxy = [this](const Deadline&) {
    hub_->launch_proxy([this] { return nodes_->records().front().name; });
  };
  return {{.name = "api-listens",
           .after = {"hub"},
           .wait = awaiting(Hub::api_server()),
           .server = "kube-apiserver"},
          {.name = "scheduler", .after = {"api-listens", "hub-rules"}, .launch = launch_scheduler},
          {.name = "coredns", .after = {"api-listens", "outbound"}, .launch = launch_dns},
          {.name = "api-answers",
           .after = {"api-listens"},
           .wait = awaiting_answer("/livez/ping"),
           .server = "kube-apiserver"},
          {.name = "policies", .after = {"api-answers"}, .launch = keep_policies},
          {.name = "first-node", .after = {"api-answers"}, .wait = await_first_node, .server = "the nodes"},
          {.name = "hub-proxy", .after = {"first-node"}, .launch = launch_proxy},
          {.name = "admission",
           .after = {"policies", "api-server"},
           .wait = await_policies,
           .server = "kube-apiserver"},
          {.name = "objects",
           .after = {"api-server"},
           .wait = std::bind_front(&DataPlane::write_objects, this, progress),
           .server = "kube-apiserver"},
          {.name = "services",
           .after = {"objects", "hub-proxy", "nodes"},
           .wait = awaiting({network_.api_service(), 443}),
           .server = "hub-proxy"},
          {.name = "dns",
           .after = {"objects", "coredns"},
           .wait = awaiting({address_of(HubAddress::dns), 53}),
           .server = "coredns"},
          {.name = "node-controllers",
           .after = {"dns", "nodes"},
           .launch = [this](const Deadline&) { start_controllers(); }},
          {.name = "metrics",
           .after = {"objects", "hub-proxy"},
           .wait = std::bind_front(&DataPlane::offer_metrics, this, progress),
           .server = "hub-proxy"},
          // Scripts probe the API server at once, and the controller manager, which starts next, would sleep
          // for a second.
          {.name = "data-plane",
           .after = {"services", "node-controllers", "scheduler", "admission", "metrics"},
           .wait = awaiting_answer("/healthz"),
           .server = "kube-apiserver"}};
}

DataPlane::Action DataPlane::awaiting(net::SocketAddress place) const {
  return [this, place = std::move(place)](const Deadline& deadline) {
    hub_->sandbox().await_listener(place, deadline);
  };
}

DataPlane::Action DataPlane::awaiting_answer(std::string path) {
  return [this, path = std::move(path)](const Deadline& deadline) {
    await_success(*client_, {.path = path}, deadline);
  };
}

/// Writes each warning to a log, for what happens long after the start.
Progress DataPlane::log_named(const std::string& name) {
  return Progress{[file = std::make_shared<Fd>(servers_.open_log(name))](const ProgressEvent& event) {
    try {
      write_all(file->get(), event.text + "\n");
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a full disk is no reason to stop the cluster
    }
  }};
}

std::function<bool()> DataPlane::joining_network() const {
  return sandbox::joining_network(hub_->sandbox().pid());
}

void DataPlane::make_hub(const Deadline& deadline) {
  if (!origin_.is_new()) {
    move_registry_to_hub(directory_, ids_);
    write_server_certificate(directory_, record_);
  }
  hub_.emplace(directory_, record_, ids_, servers_, slipway_, deadline);
  gateway_.emplace(directory_, record_, *hub_, forwarder_, std::move(api_ports_), std::move(registry_port_));
  client_.emplace(admin_connection(directory_, record_));
  if (cgroups_ != nullptr) metrics_.emplace(directory_, hub_->sandbox(), network_, *client_);
  if (record_.data_plane->system.server_pods) server_health_ = serve_server_health(hub_->sandbox(), servers_);
  firewall_.emplace(*client_, network_, log_named("firewall"));
  context_.emplace(NodeContext{directory_, record_, ids_, slipway_, cgroups_, *hub_, *gateway_, *client_,
                               *firewall_, supply_});
  nodes_.emplace(*context_, servers_, forwarder_, std::move(published_), save_);
  runtime_relay_.emplace(net::listen_unix(runtime_relay_in(directory_.path())),
                         [this](const Fd& client, const std::stop_token&) { relay_to_runtime(client); });
}

/// Until the server listens, the gateway would take each connection and close it, and the client would back
/// off.
void DataPlane::await_api_server(StartupProbe probe, const Deadline& deadline) {
  hub_->sandbox().await_listener(Hub::api_server(), deadline);
  await_startup(*client_, probe, deadline);
}

void DataPlane::write_objects(const Progress& progress, const Deadline& deadline) {
  // The kubelet tells each pod this Service's address.
  await_success(*client_, {.path = kube::builtin::services().path("default", "kubernetes")}, deadline);
  if (has_past_) withdraw_workload_readiness(*client_, deadline);
  try {
    publish_servers(*client_, record_, deadline);
    if (!origin_.is_new()) return;
    create_cluster_objects(*client_, network_, deadline);
    if (record_.data_plane->system.server_pods) create_server_workloads(*client_, deadline);
    fit_storage_to(record_.data_plane->nodes, record_.data_plane->system, *client_, !has_past_, deadline);
  } catch (const kube::ApiError& error) {
    if (!has_past_) throw;
    progress.warning("cannot tell the cluster where its servers are: " + error.message());
  }
}

void DataPlane::start_controllers() {
  const auto log = log_named("node-controllers");
  dns_->follow(*client_, log);
  volumes_.emplace(*client_, [this] { return nodes_->sandboxes(); }, log);
  heartbeats_.emplace(
      *client_, [this] { return servers_.last_vital_exit(); },
      std::bind_front(&NodeSet::note_silence, &*nodes_), log);
  load_balancers_.emplace(*client_, *hub_, forwarder_, log);
  images_.emplace(directory_, *client_, hub_->sandbox(), supply_, gateway_->registry_traffic(),
                  log_named("node-images"));
}

void DataPlane::offer_metrics(const Progress& progress, const Deadline& deadline) try {
  if (metrics_) {
    hub_->sandbox().await_listener({metrics_->publish(deadline), 443}, deadline);
    metrics_->register_api(deadline);
  } else if (has_past_) {
    MetricsService::withdraw(*client_, deadline);
  }
} catch (const kube::ApiError& error) {
  // A webhook for these objects may be a pod that is yet to start.
  if (!has_past_) throw;
  progress.warning("cannot set up the metrics API: " + error.message());
}

void DataPlane::relay_to_runtime(const Fd& client) {
  for (const auto& node : nodes_->sandboxes()) {
    if (!node.sandbox) continue;
    if (auto runtime = net::connect_unix(runtime_socket_of(node.sandbox->pid())))
      return forwarder_.join(client.duplicate(), std::move(*runtime));
  }
}

Message DataPlane::answer(const Message& request, const Deadline& deadline) {
  if (is_about_images(request)) return answer_about_images(*images_, supply_, request, deadline);
  return answer_about_nodes(*nodes_, *load_balancers_, request.fields(), deadline);
}

void DataPlane::shut_down_pods(const Deadline& grace) {
  heartbeats_.reset();
  auto nodes = nodes_->sandboxes();
  std::erase_if(nodes, [](const VolumeHost& each) { return !each.sandbox; });
  parallel_for_each(nodes, nodes.size(), [&](const VolumeHost& node) {
    node.sandbox->signal("kubelet", SIGSTOP, Deadline{1min, grace.stop()});
    cluster::shut_down_pods(*client_, *node.sandbox, grace);
  });
}

}  // namespace slipway::cluster
