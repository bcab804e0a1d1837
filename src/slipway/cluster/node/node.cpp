#include "slipway/cluster/node/node.hpp"

#include <algorithm>

#include "slipway/cluster/network/firewall/cni.hpp"
#include "slipway/cluster/node/archives.hpp"
#include "slipway/cluster/node/volumes.hpp"
#include "slipway/cluster/startup_probe.hpp"

namespace slipway::cluster {
namespace {

NodeConfiguration configure_boot(const NodeContext& context, const NodeRecord& node,
                                 const Deadline& deadline) {
  auto cluster = context.record;
  // The cache may have been cleared since the cluster's start.
  if (!std::ranges::all_of(cluster.components,
                           [](const auto& each) { return path_exists(each.second.path); })) {
    recover_components(cluster, {.stop = deadline.stop()});
  }
  const auto cgroup =
      context.cgroups != nullptr ? context.cgroups->make_room_for("node-" + node.name, context.ids) : Path{};
  return configure_node(context.directory, cluster, node, context.ids, cgroup, deadline);
}

}  // namespace

Node::Node(const NodeContext& context, const NodeRecord& record, Origin origin, ServerGroup& servers,
           const Deadline& deadline)
    : context_{context},
      record_{record},
      origin_{std::move(origin)},
      servers_{servers},
      configuration_{configure_boot(context, record, deadline)},
      sandbox_{std::make_shared<ClusterSandbox>(record.server_name("node-init"), configuration_.setup,
                                                servers, context.slipway, deadline)} {
  context.hub.plug_in(*sandbox_, record.slot);
  registry_ = context.gateway.offer_registry_in(*sandbox_);
  cni_ = serve_cni_plugin(*sandbox_, record.name, context.firewall);
}

Node::~Node() {
  context_.images.withdraw(record_.name);
  cni_.reset();
  context_.firewall.remove_node(record_.name);
}

/// A client of the API server that is refused backs off for a second. But the server listens long before it
/// answers, and from then on a client's first request simply waits.
std::vector<Step> Node::steps(const Progress& progress) {
  const auto& network = context_.record.data_plane->network;
  const auto kubelet = record_.server_name("kubelet");
  const auto proxy = record_.server_name("kube-proxy");
  const bool has_past = origin_.kind == Origin::Kind::stored || origin_.kind == Origin::Kind::snapshot;
  const auto load_rules = [this](const Deadline& deadline) {
    context_.firewall.add_node(record_.name, sandbox_, deadline);
  };
  const auto complete = [this, &network](const Deadline& deadline) {
    object_.complete(network, context_.directory.path(), deadline);
  };
  return {{.name = "files", .launch = std::bind_front(&Node::restore_files, this)},
          {.name = "containerd", .after = {"files"}, .launch = launching("containerd")},
          {.name = "firewall", .wait = load_rules, .server = "nft"},
          {.name = "registry", .wait = awaiting(context_.hub.registry()), .server = "registry"},
          {.name = "images",
           .after = {"containerd", "registry"},
           .wait = std::bind_front(&Node::take_images, this, progress),
           .server = record_.server_name("containerd")},
          {.name = "api-listens", .wait = awaiting(Hub::api_server()), .server = "kube-apiserver"},
          {.name = "api-answers",
           .after = {"api-listens", "files"},
           .wait = std::bind_front(&Node::recall_past, this),
           .server = "kube-apiserver"},
          {.name = "kubelet",
           .after = {"images", "firewall", has_past ? "api-answers" : "api-listens"},
           .launch = launching("kubelet")},
          // kube-proxy sleeps for a second if the Node is not there.
          {.name = "registration", .after = {"kubelet", "api-answers"}, .wait = complete, .server = kubelet},
          {.name = "kube-proxy", .after = {"registration"}, .launch = launching("kube-proxy")},
          {.name = "ready",
           .after = {"registration"},
           .wait = [this](const Deadline& deadline) { object_.await_ready(deadline); },
           .server = kubelet},
          {.name = "settings",
           .after = {"ready"},
           .wait = [this](const Deadline& deadline) { object_.check_kubelet_settings(deadline); },
           .server = kubelet},
          {.name = "services",
           .after = {"ready", "kube-proxy"},
           .wait = awaiting({network.api_service(), 443}),
           .server = proxy}};
}

Node::Action Node::launching(const std::string& program) {
  return [this, program](const Deadline&) {
    sandbox_->launch(record_.server_name(program), servers_,
                     [this, program] { return configuration_.servers.at(program); });
  };
}

Node::Action Node::awaiting(net::SocketAddress place) const {
  return std::bind_front(&ClusterSandbox::await_listener, sandbox_, std::move(place));
}

void Node::restore_files(const Deadline& deadline) {
  if (origin_.kind != Origin::Kind::snapshot) return;
  std::vector<Path> mounts;
  for (const auto& [inside, share] : configuration_.setup.layout.shares) mounts.push_back(inside);
  lacks_volume_files_ = !restore_node(open_snapshot_of(origin_), record_, *sandbox_, mounts, deadline);
}

/// Once the API server answers, corrects what its objects say of an earlier run.
void Node::recall_past(const Deadline& deadline) const {
  await_success(context_.client, {.path = "/livez/ping"}, deadline);
  if (origin_.kind == Origin::Kind::seed) return;
  object_.mark_restarted(deadline);
  if (lacks_volume_files_) make_volume_directories(record_, context_.client, *sandbox_, deadline);
}

void Node::take_images(const Progress& progress, const Deadline& deadline) const {
  context_.images.admit(record_.name, ContainerRuntime{runtime_socket_of(sandbox_->pid())}, progress,
                        deadline);
}

}  // namespace slipway::cluster
