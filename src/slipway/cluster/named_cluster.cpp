#include "slipway/cluster/named_cluster.hpp"

#include <fmt/core.h>

#include <array>

#include "slipway/base/backoff.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/cluster/node/access.hpp"
#include "slipway/cluster/pool/pool.hpp"
#include "slipway/cluster/preparation.hpp"
#include "slipway/cluster/resolution.hpp"
#include "slipway/cluster/startup_probe.hpp"
#include "slipway/cluster/state/failure_record.hpp"
#include "slipway/cluster/state/keys.hpp"
#include "slipway/cluster/state/program_links.hpp"
#include "slipway/cluster/supervisor/control.hpp"
#include "slipway/cluster/timeouts.hpp"
#include "slipway/kube/kubeconfig.hpp"

namespace slipway::cluster {
namespace {

using namespace std::chrono_literals;

Directory existing(const std::string& name) {
  auto directory = Directory::named(name);
  if (directory.is_committed()) return directory;
  std::vector<std::string> names;
  for (const auto& each : Directory::all_named()) names.push_back(each.name());
  throw Error{
      fmt::format("there is no cluster named \"{}\"", name),
      names.empty() ? "create it with: slipway cluster create " + name : "there are: " + join(names, ", ")};
}

Spec read_spec(const Directory& directory) {
  return Spec::read(directory.spec_file());
}

/// Not by the kubeconfig, whose current context another tool may have turned to another cluster.
kube::Connection connection_to(const Directory& directory) {
  return admin_connection(directory, read_spec(directory));
}

/// Waits for one that is slow, that is restarting a server, or that is about to stop.
bool answers(const Directory& directory, const Deadline& deadline) {
  for (Backoff backoff{10ms, 250ms};;) {
    auto supervisor = visit_supervisor(directory);
    if (!supervisor) return false;
    kube::Client admin{connection_to(directory)};
    if (is_sound(*supervisor, admin, deadline)) return true;
    if (!backoff.pause(deadline)) return false;
  }
}

/// Returns with the lock, and so after the last of the cluster's processes has ended.
FileLock stop_servers(const Directory& directory, Duration grace, const std::stop_token& stop) {
  if (const auto supervisor = visit_supervisor(directory))
    supervisor->send("stop", {{"graceMs", grace / 1ms}});
  return FileLock::acquire(directory.lock_file(), {}, Deadline{grace + 2min, stop});
}

/// The first line of a failure, and where to read more.
std::string summarize(const std::string& failure, const Directory& directory) {
  const std::string line{cut(failure, "\n").before};
  const auto log = directory.log_of(cut(line, " ").before);
  return path_exists(log) ? line + "; see " + log.string() : line;
}

}  // namespace

std::string_view to_string(ClusterStatus::State state) {
  return std::array{"running", "stopped", "failed", "unreadable"}.at(static_cast<std::size_t>(state));
}

NamedCluster NamedCluster::create(const std::string& name, const Options& options) {
  return create(name, options, Preparation{});
}

NamedCluster NamedCluster::create(const std::string& name, const Options& options,
                                  const Preparation& preparation) {
  const auto directory = Directory::named(name);
  const auto turn = directory.lock_name(options.start.progress, options.start.stop);
  if (directory.is_committed()) {
    throw Error{
        fmt::format("there is already a cluster named \"{}\"", name),
        fmt::format("use it with: slipway cluster start {0}; or remove it with: slipway cluster delete {0}",
                    name)};
  }
  auto spec = make_spec(options);
  spec.name = name;
  directory.clear_the_way(options.start.stop);
  const auto servers = take_or_start(directory, spec, preparation.content, options.start);
  if (preparation.before_keeping) {
    preparation.before_keeping(kube::Kubeconfig{{.path = servers->directory().kubeconfig()}}.connection(),
                               servers->directory().path());
  }
  servers->release(directory);
  return NamedCluster{name};
}

NamedCluster NamedCluster::open(const std::string& name) {
  return NamedCluster{existing(name).name()};
}

std::vector<NamedCluster> NamedCluster::list(const std::stop_token& stop) {
  Directory::sweep(stop);
  std::vector<NamedCluster> all;
  for (const auto& directory : Directory::all_named()) all.push_back(NamedCluster{directory.name()});
  return all;
}

Path NamedCluster::directory() const {
  return Directory::named(name_).path();
}

Path NamedCluster::kubeconfig() const {
  return Directory::named(name_).kubeconfig();
}

ClusterStatus NamedCluster::status() const {
  using enum ClusterStatus::State;
  try {
    const auto directory = existing(name_);
    const auto spec = read_spec(directory);
    const auto version = spec.component(spec.api_server()).version.to_string();
    ClusterStatus status{.state = FileLock::is_held(directory.lock_file()) ? running : stopped,
                         .server = spec.url(),
                         .kubernetes_version = spec.kcp ? "" : version,
                         .kcp_version = spec.kcp ? version : "",
                         .etcd_version = spec.component("etcd").version.to_string(),
                         .controllers = spec.controllers,
                         .registry = spec.node ? registry_name(spec.registry_port) : ""};
    if (status.state == running) {
      status.restarts = ask_for_status(directory).restarts;
      status.reason = lack_of_space(directory).value_or("");
    }
    if (const auto failure = FailureRecord{directory}.read()) {
      status.state = failed;
      status.reason = summarize(*failure, directory);
    }
    return status;
  } catch (const Error& error) {
    return {.state = unreadable, .reason = error.message()};
  }
}

kube::Connection NamedCluster::connection() const {
  const auto directory = existing(name_);
  const auto failure = FailureRecord{directory}.read();
  if (failure || !FileLock::is_held(directory.lock_file())) {
    throw Error{fmt::format("the cluster \"{}\" is not running{}", name_, failure ? ": " + *failure : ""),
                "start it with: slipway cluster start " + name_};
  }
  return connection_to(directory);
}

kube::Connection NamedCluster::user(const std::string& name, const std::vector<std::string>& groups) const {
  const auto directory = existing(name_);
  return as_user(directory, connection_to(directory), name, groups);
}

Path NamedCluster::programs(const StartOptions& options) const {
  const auto directory = existing(name_);
  return link_programs(directory, read_spec(directory), options);
}

bool NamedCluster::start(const StartOptions& options) const {
  const auto turn = Directory::named(name_).lock_name(options.progress, options.stop);
  const auto directory = existing(name_);
  auto spec = read_spec(directory);
  if (answers(directory, Deadline{start_timeout(options), options.stop})) return false;

  if (const auto failure = FailureRecord{directory}.read()) {
    options.progress.notice("the cluster had failed: " + *failure);  // the start empties the logs
  }
  recover_components(spec, options);
  Supervised{directory, stop_servers(directory, 0s, options.stop), spec, options}.release(directory);
  return true;
}

bool NamedCluster::stop(const StopOptions& options) const {
  const auto turn = Directory::named(name_).lock_name(options.progress, options.stop);
  const auto directory = existing(name_);
  const bool was_running = FileLock::is_held(directory.lock_file());
  if (was_running && options.grace > 0s && path_exists(directory.node_directory())) {
    options.progress.status(fmt::format("giving pods up to {} to shut down", format_duration(options.grace)));
  }
  const auto lock = stop_servers(directory, options.grace, options.stop);
  FailureRecord{directory}.withdraw();
  return was_running;
}

void NamedCluster::remove(const Progress& progress, const std::stop_token& stop) const {
  const auto turn = Directory::named(name_).lock_name(progress, stop);
  const auto directory = existing(name_);
  const auto lock = stop_servers(directory, 0s, stop);
  directory.discard();
}

}  // namespace slipway::cluster
