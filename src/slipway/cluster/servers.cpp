#include "slipway/cluster/servers.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <csignal>

#include "slipway/base/stop_trigger.hpp"
#include "slipway/base/text.hpp"
#include "slipway/cluster/keys.hpp"
#include "slipway/cluster/server_flags.hpp"
#include "slipway/cluster/startup_probe.hpp"
#include "slipway/kube/kubeconfig.hpp"

namespace slipway::cluster {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t log_lines_quoted = 12;
constexpr int most_ports_tried = 5;

/// etcd refuses to start if a variable and a flag both set an option, and inside a pod the others would
/// turn to that pod's cluster.
EnvironmentChanges without_foreign_settings() {
  EnvironmentChanges changes;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const auto name = cut(*entry, "=").before;
    if (name.starts_with("ETCD_") || name.starts_with("KUBERNETES_")) changes.emplace(name, std::nullopt);
  }
  return changes;
}

}  // namespace

void Servers::start(bool bootstrapped, const Deadline& deadline) {
  for (const auto socket : {etcd_client_socket, etcd_peer_socket}) remove_tree(directory_.path() / socket);
  launch("etcd", etcd_flags(spec_));
  for (int tries = 1;; ++tries) {
    port_ = net::reserve_port(tries == 1 ? spec_.port : 0);
    launch("kube-apiserver", apiserver_flags(spec_, port()));
    write_kubeconfigs();
    if (await_ready(bootstrapped, deadline)) return;

    const auto error = failure().value_or(Error{"cannot watch the servers"});
    if (tries == most_ports_tried || !contains(error.message(), "address already in use")) throw Error{error};
    stop_last();
  }
}

void Servers::write_kubeconfigs() const {
  const auto admin = admin_connection(directory_, port());
  const auto text = kube::format_kubeconfig(admin, spec_.name.empty() ? "slipway" : "slipway-" + spec_.name);
  write_file(directory_.path() / controllers_kubeconfig, text);
  // Users and their tools edit the other one, so it is replaced only when it no longer leads here.
  const auto path = directory_.kubeconfig();
  if (!path_exists(path) || !contains(read_file(path), admin.server)) write_file(path, text);
}

/// Returns false if a server ends first.
bool Servers::await_ready(bool bootstrapped, const Deadline& deadline) {
  const StopTrigger server_ends{exit_fds(), deadline.stop()};
  try {
    kube::Client client{admin_connection(directory_, port())};
    await_startup(
        client,
        {.bootstrapped = bootstrapped, .with_default_account = spec_.controllers != Controllers::none},
        deadline.with_stop(server_ends.token()));
    return true;
  } catch (const Cancelled&) {
    deadline.throw_if_cancelled();
    return false;
  } catch (const TimedOut& error) {
    throw TimedOut{fmt::format("kube-apiserver was not ready after {}: {}\nits log ends:\n{}",
                               format_duration(deadline.timeout()), error.message(),
                               quote_log(directory_.log_of("kube-apiserver"), log_lines_quoted)),
                   "on a busy machine, allow more time with --timeout"};
  }
}

void Servers::start_controllers() {
  if (spec_.controllers != Controllers::none) {
    launch("kube-controller-manager", controller_manager_flags(spec_));
  }
}

void Servers::launch(const std::string& program, std::vector<std::string> flags) {
  const auto log = open_file(directory_.log_of(program), O_WRONLY | O_CREAT | O_TRUNC | O_APPEND);
  flags.insert(flags.begin(), spec_.component(program).path);
  running_.push_back(
      {program,
       Child{{.arguments = std::move(flags),
              .environment = without_foreign_settings(),
              .directory = directory_.path(),
              .descriptors = {{STDOUT_FILENO, log.get()}, {STDERR_FILENO, log.get()}, {3, lock_fd_}}}}});
}

std::vector<int> Servers::exit_fds() const {
  std::vector<int> fds;
  fds.reserve(running_.size());
  for (const auto& server : running_) fds.push_back(server.child.exit_fd());
  return fds;
}

std::optional<Error> Servers::failure() {
  for (auto& [program, child] : running_) {
    const auto status = child.wait(Deadline{0s});
    if (!status) continue;
    const auto log = quote_log(directory_.log_of(program), log_lines_quoted);
    const bool customized =
        program != "etcd" && !(spec_.apiserver_flags.empty() && spec_.feature_gates.empty());
    return Error{
        fmt::format("{} {}{}{}", program, status->describe(), log.empty() ? "" : "\nits log ends:\n", log),
        customized ? "check the extra flags and feature gates" : ""};
  }
  return std::nullopt;
}

void Servers::stop_last() {
  // Only etcd has state. Killing the others is safe, and spares the minute for which the API server drains
  // open watches.
  if (running_.back().program == "etcd" && !spec_.name.empty()) running_.back().child.terminate(5s);
  running_.pop_back();
}

void Servers::stop_all() {
  for (const auto& [program, child] : running_) {
    if (program != "etcd" || spec_.name.empty()) child.signal(SIGKILL);
  }
  while (!running_.empty()) stop_last();
}

}  // namespace slipway::cluster
