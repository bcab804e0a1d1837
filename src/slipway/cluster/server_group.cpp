#include "slipway/cluster/server_group.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <csignal>

#include "slipway/base/stop_trigger.hpp"
#include "slipway/base/text.hpp"

namespace slipway::cluster {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t log_lines_quoted = 12;
constexpr int inherited_lock_fd = 4;

/// etcd refuses to start if a variable and a flag both set an option, and inside a pod the others would
/// turn to that pod's cluster. No proxy can reach a node's kubelet or pods.
EnvironmentChanges without_foreign_settings(const Spec& spec) {
  EnvironmentChanges changes;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const auto name = cut(*entry, "=").before;
    if (name.starts_with("ETCD_") || name.starts_with("KUBERNETES_") ||
        (spec.node && to_lower(name).ends_with("_proxy"))) {
      changes.emplace(name, std::nullopt);
    }
  }
  return changes;
}

}  // namespace

Fd ServerGroup::open_log(const std::string& program) const {
  if (attached_) {
    return Fd::checked(fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0), "cannot pass on standard error");
  }
  return open_file(directory_.log_of(program), O_WRONLY | O_CREAT | O_TRUNC | O_APPEND);
}

Command ServerGroup::command_for(std::vector<std::string> arguments, const Fd& log) const {
  return {
      .arguments = std::move(arguments),
      .environment = without_foreign_settings(spec_),
      .directory = directory_.path(),
      .descriptors = {{STDOUT_FILENO, log.get()}, {STDERR_FILENO, log.get()}, {inherited_lock_fd, lock_fd_}}};
}

void ServerGroup::launch(const std::string& program, std::vector<std::string> flags,
                         std::function<bool()> prepare) {
  const auto log = open_log(program);
  flags.insert(flags.begin(), spec_.component(program).path);
  auto command = command_for(std::move(flags), log);
  command.prepare = std::move(prepare);
  adopt(program, Child{command});
}

void ServerGroup::adopt(std::string program, std::variant<Child, sandbox::InnerProcess> process) {
  running_.push_back({std::move(program), std::move(process)});
}

void ServerGroup::await(const std::string& program, const Deadline& deadline,
                        const std::function<void(const Deadline&)>& wait) {
  const StopTrigger server_ends{exit_fds(), deadline.stop()};
  try {
    wait(deadline.with_stop(server_ends.token()));
  } catch (const Cancelled&) {
    deadline.throw_if_cancelled();
    throw failure().value_or(Error{"cannot watch the servers"});
  } catch (const TimedOut& error) {
    throw TimedOut{fmt::format("{} was not ready after {}: {}{}", program,
                               format_duration(deadline.timeout()), error.message(), log_ending(program)),
                   "on a busy machine, allow more time with --timeout"};
  } catch (const Error&) {
    // A request notices a server's death a moment before the kernel reports it.
    wait_readable(exit_fds(), deadline.at_most(200ms));
    if (auto cause = failure()) throw Error{*cause};
    throw;
  }
}

std::vector<int> ServerGroup::exit_fds() const {
  std::vector<int> fds;
  fds.reserve(running_.size());
  for (const auto& server : running_) {
    fds.push_back(std::visit([](const auto& each) { return each.exit_fd(); }, server.process));
  }
  return fds;
}

std::optional<Error> ServerGroup::failure() {
  for (auto& [program, process] : running_) {
    const auto status = std::visit([](auto& each) { return each.wait(Deadline{0s}); }, process);
    if (!status) continue;
    auto message = fmt::format("{} {}{}", program, status->describe(), log_ending(program));
    if (program == "kcp" && contains(message, "default route")) {
      return Error{message,
                   "kcp insists on a default route; offline, add one with: ip route add default dev lo"};
    }
    const bool customized = (program.starts_with("kube") || program == "kcp") &&
                            !(spec_.apiserver_args.empty() && spec_.feature_gates.empty());
    return Error{message, customized ? "check the extra flags and feature gates" : ""};
  }
  return std::nullopt;
}

std::string ServerGroup::log_ending(const std::string& program) const {
  const auto log = quote_log(directory_.log_of(program), log_lines_quoted);
  return log.empty() ? "" : "\nits log ends:\n" + log;
}

void ServerGroup::stop_last() {
  // Killing the others is safe, and spares the minute for which the API server drains open watches.
  if (keeps_data(running_.back())) std::get<Child>(running_.back().process).terminate(5s);
  running_.pop_back();
}

void ServerGroup::stop_all() {
  for (const auto& server : running_) {
    const auto* child = std::get_if<Child>(&server.process);
    if (child != nullptr && !keeps_data(server)) child->signal(SIGKILL);
  }
  while (!running_.empty()) stop_last();
}

}  // namespace slipway::cluster
