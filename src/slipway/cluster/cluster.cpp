#include "slipway/cluster/cluster.hpp"

#include <fmt/core.h>

#include "slipway/base/environment.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/cluster/control.hpp"
#include "slipway/cluster/pool/pool.hpp"
#include "slipway/cluster/state/failure_record.hpp"
#include "slipway/cluster/state/keys.hpp"
#include "slipway/cluster/state/program_links.hpp"

namespace slipway::cluster {
namespace {

/// The first line of a failure, and where to read more.
std::string summarize(const std::string& failure, const Directory& directory) {
  const std::string line{cut(failure, "\n").before};
  const auto log = directory.log_of(cut(line, " ").before);
  return path_exists(log) ? line + "; see " + log.string() : line;
}

std::string start_command_for(const Directory& directory) {
  return directory.has_name() ? "slipway cluster start " + directory.name() : "slipway cluster start";
}

}  // namespace

struct Cluster::Ownership {
  /// Where it is to be kept. A pool's spare lies elsewhere until then.
  Directory home;
  std::optional<FileLock> turn;
  std::unique_ptr<Supervised> supervised;
};

Cluster Cluster::create(Request request, const std::string& content) {
  const auto& name = request.name;
  auto ownership =
      std::make_shared<Ownership>(Ownership{name.empty() ? Directory::unnamed() : Directory::named(name)});
  if (!name.empty()) {
    ownership->turn = ownership->home.lock_name(request.options.start.progress, request.options.start.stop);
    if (ownership->home.is_committed()) {
      throw Error{
          fmt::format("there is already a cluster named \"{}\"", name),
          fmt::format("use it with: slipway cluster start {0}; or remove it with: slipway cluster delete {0}",
                      name)};
    }
  }
  ownership->supervised = take_or_start(ownership->home, std::move(request), content);
  Cluster cluster{ownership->supervised->directory()};
  cluster.ownership_ = std::move(ownership);
  return cluster;
}

void Cluster::keep() {
  ownership_->supervised->release(ownership_->home);
  directory_ = ownership_->home;
  ownership_->turn.reset();
  ownership_.reset();
}

Cluster Cluster::named(const std::string& name) {
  return Cluster{Directory::existing(name)};
}

std::vector<Cluster> Cluster::all_named(const std::stop_token& stop) {
  Directory::sweep(stop);
  std::vector<Cluster> all;
  for (auto& directory : Directory::all_named()) all.push_back(Cluster{std::move(directory)});
  return all;
}

std::optional<Cluster> Cluster::find(const kube::Connection& connection) {
  const auto directory = Directory::find(connection.ca_pem);
  return directory ? std::optional{Cluster{*directory}} : std::nullopt;
}

std::optional<Cluster> Cluster::enclosing() {
  const auto path = env(enclosing_cluster_variable);
  if (!path) return std::nullopt;
  Directory directory{*path};
  if (!path_exists(directory.record_file())) {
    throw Error{"the cluster of the enclosing slipway run is gone",
                fmt::format("name another cluster, or unset {}", enclosing_cluster_variable)};
  }
  return Cluster{std::move(directory)};
}

std::string Cluster::name() const {
  return directory_.has_name() ? directory_.name() : "run";
}

bool Cluster::is_stopped() const {
  if (!FileLock::is_held(directory_.lock_file())) return true;
  const auto live = directory_.has_name() ? std::nullopt : ask_for_status(directory_);
  return live && live->phase == LiveStatus::Phase::stopped;
}

ClusterStatus Cluster::status() const {
  using enum ClusterStatus::State;
  try {
    const auto stored = record();
    const auto version = stored.component(stored.api_server()).version.to_string();
    ClusterStatus status{.state = is_stopped() ? stopped : running,
                         .server = stored.url(),
                         .kubernetes_version = stored.is_kcp() ? "" : version,
                         .kcp_version = stored.is_kcp() ? version : "",
                         .etcd_version = stored.component("etcd").version.to_string(),
                         .controllers = stored.controllers,
                         .registry = stored.data_plane ? registry_name(stored.data_plane->registry_port) : "",
                         .nodes = stored.data_plane ? stored.data_plane->nodes.size() : 0};
    if (status.state == running) {
      status.restarts = ask_for_status(directory_).value_or(LiveStatus{}).restarts;
      status.reason = lack_of_space(directory_).value_or("");
    }
    if (const auto failure = FailureRecord{directory_}.read()) {
      status.state = failed;
      status.reason = summarize(*failure, directory_);
    }
    return status;
  } catch (const Error& error) {
    return {.state = unreadable, .reason = error.message()};
  }
}

std::optional<std::string> Cluster::describe_trouble() const {
  // First, since a supervisor that is giving up answers only once it has recorded why.
  const auto restarts = ask_for_status(directory_).value_or(LiveStatus{}).restarts;
  if (const auto failure = FailureRecord{directory_}.read()) return "the cluster has failed: " + *failure;
  if (auto no_space = lack_of_space(directory_)) return no_space;
  if (!restarts.empty()) return describe(restarts, directory_);
  if (is_stopped()) return "the cluster is stopped; start it with: " + start_command_for(directory_);
  return std::nullopt;
}

std::optional<Error> Cluster::failure() {
  return ownership_ ? ownership_->supervised->failure() : std::nullopt;
}

kube::Connection Cluster::connection() const {
  const auto failure = FailureRecord{directory_}.read();
  if (failure || is_stopped()) {
    const bool can_start = directory_.has_name() || !failure;
    throw Error{fmt::format("{} is not running{}", directory_.title(), failure ? ": " + *failure : ""),
                can_start ? "start it with: " + start_command_for(directory_) : ""};
  }
  return admin();
}

/// Not by the kubeconfig, whose current context another tool may have turned to another cluster.
kube::Connection Cluster::admin() const {
  return admin_connection(directory_, record());
}

kube::Connection Cluster::user(const std::string& name, const std::vector<std::string>& groups) const {
  return as_user(directory_, admin(), name, groups);
}

Path Cluster::programs(const StartOptions& options) const {
  return link_programs(directory_, record(), options);
}

NodeAccess Cluster::node() const {
  NodeAccess access{directory_};
  connection();
  return access;
}

std::string Cluster::registry() const {
  return has_node() ? registry_name(record().data_plane->registry_port) : "";
}

}  // namespace slipway::cluster
