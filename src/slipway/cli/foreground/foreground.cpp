#include "slipway/cli/foreground/foreground.hpp"

#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <set>

#include "slipway/base/error.hpp"
#include "slipway/base/process/signals.hpp"
#include "slipway/base/system_error.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/base/text/unicode.hpp"
#include "slipway/cli/foreground/group_witness.hpp"
#include "slipway/cluster/supervisor/standalone.hpp"
#include "slipway/net/socket/sockets.hpp"
#include "slipway/sandbox/cgroup/systemd.hpp"

namespace slipway::cli {
namespace {

using namespace std::chrono_literals;

constexpr auto grace_period = 2s;

/// Our children, but for Slipway's own: a pool or a named cluster is meant to stay, and the others go with
/// their owners.
std::vector<pid_t> children_to_end() {
  std::vector<pid_t> children;
  for (const auto& entry : list_directory("/proc")) {
    try {
      const auto pid = parse_integer(entry.filename().string());
      if (!pid) continue;
      const auto status = read_file(entry / "stat");  // "PID (NAME) STATE PARENT ..."
      if (parse_integer(split(std::string_view{status}.substr(status.rfind(')')), ' ').at(2)) != getpid()) {
        continue;
      }
      if (!cluster::is_standalone(static_cast<pid_t>(*pid))) children.push_back(static_cast<pid_t>(*pid));
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): that process has just ended
    }
  }
  return children;
}

void have_systemd_end_the_rest(pid_t command) try {
  if (sandbox::has_unified_hierarchy() && sandbox::has_systemd())
    sandbox::tie_to_this_process(command, grace_period, Deadline{1min});
} catch (const Error&) {  // NOLINT(bugprone-empty-catch): the keeper alone sees to it
}

class Keeper {
 public:
  explicit Keeper(Fd owner) : owner_{std::move(owner)} {}

  /// Returns the command's exit code.
  int run(Command command) const {
    const pid_t group = getpgrp();
    command.process_group = group;
    setpgid(0, 0);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    const int code = attend(command, group);
    end_orphans();
    return code;
  }

 private:
  int attend(const Command& command, pid_t group) const {
    GroupWitness witness{group};
    Child child{command};
    // Each byte from the owner is a signal that it got.
    for (std::string signals; !child.wait(Deadline{0s}); signals.clear()) {
      const auto event = wait_readable(
          std::array{child.exit_fd(), witness.exit_fd(), owner_.get(), child_ended_.fd()}, Deadline{});
      if (event == 1) witness.note_death();
      if (event == 2 && !read_some(owner_.get(), signals)) child.signal(SIGKILL);
      if (event == 3) reap_orphans({child.pid(), witness.pid()});
      for (const char number : signals) {
        // To many programs a second SIGTERM means "exit without cleaning up".
        if (getpgid(child.pid()) != group || !witness.saw(number)) child.signal(number);
      }
    }
    return child.wait().code;
  }

  /// Returns whether any child is left.
  bool reap_orphans(const std::set<pid_t>& spared = {}) const {
    while (wait_readable(child_ended_.fd(), Deadline{0s})) child_ended_.take();
    while (true) {
      siginfo_t ended{};
      if (waitid(P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT) != 0) return false;
      if (ended.si_pid == 0 || spared.contains(ended.si_pid)) return true;
      waitpid(ended.si_pid, nullptr, 0);
    }
  }

  /// Each that ends hands its own children to us, so this goes on generation by generation.
  void end_orphans() const {
    const Deadline politeness{grace_period};
    const Deadline patience{5 * grace_period};
    std::set<pid_t> asked;
    while (reap_orphans() && !patience.expired()) {
      const auto orphans = children_to_end();
      if (orphans.empty()) return;
      for (const auto pid : orphans) {
        if (politeness.expired()) kill(pid, SIGKILL);
        if (asked.insert(pid).second) kill(pid, SIGTERM);
      }
      wait_readable(child_ended_.fd(), politeness.expired() ? patience : politeness);
    }
  }

  Fd owner_;
  SignalQueue child_ended_{SIGCHLD, SIGTTOU};
};

[[noreturn]] void become_keeper(Fd owner, Command command) {
  try {
    _exit(Keeper{std::move(owner)}.run(std::move(command)));
  } catch (const std::exception& error) {
    fmt::print(stderr, "error: {}\n", printable(error.what()));
    _exit(126);
  }
}

}  // namespace

int run_in_foreground(Command command, Containment containment) {
  if (containment == Containment::cgroup) command.on_created = have_systemd_end_the_rest;
  command.inherit_descriptors = true;
  const SignalQueue signals{SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2};
  auto [ours, theirs] = net::make_socket_pair();
  const pid_t keeper = fork();
  if (keeper < 0) throw_system_error("cannot start a process");
  if (keeper == 0) {
    ours.close();
    become_keeper(std::move(theirs), std::move(command));
  }
  theirs.close();

  // The keeper never writes, so its socket becomes readable when it ends.
  while (wait_readable(std::array{ours.get(), signals.fd()}, Deadline{}) == 1) {
    const auto signal = signals.take();
    const auto byte = static_cast<char>(signal.number);
    // A terminal's keys reach the command directly. Its hang-up goes to the session's leader alone.
    if (!signal.from_terminal || signal.number == SIGHUP) send(ours.get(), &byte, 1, MSG_NOSIGNAL);
  }
  int status = 0;
  waitpid(keeper, &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

}  // namespace slipway::cli
