#include "slipway/cluster/servers/group.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "slipway/base/text/text.hpp"
#include "slipway/cluster/servers/held_program.hpp"
#include "slipway/cluster/state/failure_record.hpp"
#include "slipway/net/socket/address.hpp"

namespace slipway::cluster {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t log_lines_quoted = 12;
constexpr int inherited_lock_fd = 4;

/// etcd refuses to start if a variable and a flag both set an option, and inside a pod the others would
/// turn to that pod's cluster. A proxy is for an API server's webhooks and token issuers alone: etcd would
/// send it its connection to itself, and it cannot reach a node's kubelet or pods.
EnvironmentChanges without_foreign_settings(bool keeps_proxy) {
  EnvironmentChanges changes;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const auto name = cut(*entry, "=").before;
    if (name.starts_with("ETCD_") || name.starts_with("KUBERNETES_") ||
        (!keeps_proxy && to_lower(name).ends_with("_proxy"))) {
      changes.emplace(name, std::nullopt);
    }
  }
  return changes;
}

/// Nothing while it runs.
std::optional<std::string> describe_exit(ServerProcess& process) try {
  const auto status = std::visit([](auto& each) { return each.wait(Deadline{0s}); }, process);
  return status ? std::optional{status->describe()} : std::nullopt;
} catch (const Error& error) {
  return "did not start: " + error.message();
}

}  // namespace

std::unique_ptr<ServerGroup> ServerGroup::make_sibling(Directory directory) const {
  auto group = std::make_unique<ServerGroup>(std::move(directory), record_, durability_, lock_fd_);
  group->attached_ = attached_;
  return group;
}

Fd ServerGroup::open_log(const std::string& program) {
  if (attached_) {
    return Fd::checked(fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0), "cannot pass on standard error");
  }
  const bool is_first = opened_logs_.insert(program).second;
  return open_file(directory_.log_of(program), O_WRONLY | O_CREAT | O_APPEND | (is_first ? O_TRUNC : 0));
}

Command ServerGroup::command_for(std::string_view program, std::vector<std::string> flags,
                                 const Fd& log) const {
  return {
      .arguments = std::move(flags),
      .environment = without_foreign_settings(program == record_.api_server() && !record_.has_nodes()),
      .directory = directory_.path(),
      .descriptors = {{STDOUT_FILENO, log.get()}, {STDERR_FILENO, log.get()}, {inherited_lock_fd, lock_fd_}}};
}

void ServerGroup::launch(const std::string& program, Role role, std::vector<std::string> flags,
                         std::function<bool()> prepare) {
  launch(program, role,
         [this, program, flags = std::move(flags), prepare = std::move(prepare),
          file = std::make_shared<HeldProgram>(record_.component(program).path)] {
           const auto log = open_log(program);
           auto command = file->as_program_of(command_for(program, flags, log));
           command.prepare = prepare;
           return Child{command};
         });
}

void ServerGroup::launch(const std::string& program, Role role, std::function<ServerProcess()> start) {
  auto process = start();
  note_running(program, true);
  servers_.push_back({program, role, std::move(start), std::move(process)});
}

void ServerGroup::adopt_init(std::string program, Child process) {
  servers_.push_back({std::move(program), Role::vital, nullptr, std::move(process)});
}

std::vector<int> ServerGroup::exit_fds() const {
  std::vector<int> fds;
  for (const auto& server : servers_) {
    if (server.process)
      fds.push_back(std::visit([](const auto& each) { return each.exit_fd(); }, *server.process));
  }
  return fds;
}

Deadline ServerGroup::next_restart() const {
  Deadline next;
  for (const auto& server : servers_) {
    if (!server.process) next = next.at_most(server.time - Clock::now());
  }
  return next;
}

void ServerGroup::tend(Phase phase) {
  const bool is_starting = phase == Phase::starting;
  for (auto& server : servers_) {
    if (!server.process) {
      if (Clock::now() >= server.time) restart(server, is_starting);
    } else if (const auto how = describe_exit(*server.process)) {
      note_exit(server, *how, is_starting);
    }
  }
}

void ServerGroup::note_exit(Server& server, const std::string& how, bool is_starting) {
  server.process.reset();
  note_running(server.program, false);
  ++exits_;
  if (server.role == Role::vital) last_vital_exit_ = Clock::now();
  auto& history = histories_[server.program];
  const auto no_space = lack_of_space(directory_);
  history.last_exit = fmt::format("{} {}{}", server.program, how, no_space ? ": " + *no_space : "");
  const auto pause = history.policy.after_exit(server.role, Clock::now() - server.time, is_starting);
  // On a full disk etcd might start again, and would then take no write.
  if (!pause || (no_space && server.program == "etcd")) {
    throw Error{history.last_exit + log_ending(server.program),
                no_space ? "make room on that disk" : hint_for(server.program)};
  }
  server.time = Clock::now() + *pause;
}

void ServerGroup::restart(Server& server, bool is_starting) {
  auto& history = histories_[server.program];
  ++history.restarts;
  if (!server.start) throw SandboxLost{history.last_exit + log_ending(server.program)};
  server.time = Clock::now();
  try {
    server.process.emplace(server.start());
    note_running(server.program, true);
  } catch (const std::exception& error) {
    note_exit(server, fmt::format("did not start: {}", cut(error.what(), "\n").before), is_starting);
  }
}

void ServerGroup::note_running(const std::string& program, bool runs) {
  const std::scoped_lock lock{running_mutex_};
  running_[program] = runs;
}

bool ServerGroup::is_running(const std::string& program) const {
  const std::scoped_lock lock{running_mutex_};
  const auto found = running_.find(program);
  return found != running_.end() && found->second;
}

bool ServerGroup::has_vital_servers() const {
  return std::ranges::all_of(servers_,
                             [](const Server& each) { return each.process || each.role == Role::auxiliary; });
}

std::vector<ServerRestarts> ServerGroup::restarts() const {
  std::vector<ServerRestarts> all;
  for (const auto& server : servers_) {
    const auto found = histories_.find(server.program);
    if (found == histories_.end() || (server.process && found->second.restarts == 0)) continue;
    all.push_back(
        {server.program, found->second.restarts, server.process.has_value(), found->second.last_exit});
  }
  return all;
}

std::string ServerGroup::hint_for(const std::string& program) const {
  if (program == "kcp" && !net::has_default_route()) {
    return "kcp insists on a default route; offline, add one with: ip route add default dev lo";
  }
  const auto& flags = program == "etcd"                      ? record_.etcd_args
                      : program == "kube-scheduler"          ? record_.scheduler_args
                      : program == "kube-controller-manager" ? record_.controller_manager_args
                                                             : record_.apiserver_args;
  const bool customized = (program.starts_with("kube") || is_one_of(program, {"etcd", "kcp"})) &&
                          !(flags.empty() && record_.feature_gates.empty());
  return customized ? "check the extra flags and feature gates" : "";
}

std::string ServerGroup::log_ending(const std::string& program) const {
  const auto log = quote_log(directory_.log_of(program), log_lines_quoted);
  return log.empty() ? "" : "\nits log ends:\n" + log;
}

void ServerGroup::stop(const std::string& program) {
  note_running(program, false);
  servers_.remove_if([&](const Server& each) { return each.program == program; });
}

/// Killing all but etcd is safe, and spares the minute for which the API server drains open watches.
void ServerGroup::stop_all() {
  for (const auto& server : servers_) {
    const auto* child = server.process ? std::get_if<Child>(&*server.process) : nullptr;
    if (child != nullptr && server.program != "etcd") child->signal(SIGKILL);
  }
  for (; !servers_.empty(); servers_.pop_back()) {
    auto& last = servers_.back();
    if (last.process && last.program == "etcd" && durability_ == Durability::durable)
      std::get<Child>(*last.process).terminate(5s);
  }
}

}  // namespace slipway::cluster
