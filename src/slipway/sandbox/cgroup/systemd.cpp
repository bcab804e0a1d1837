#include "slipway/sandbox/cgroup/systemd.hpp"

#include <fmt/core.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "slipway/base/backoff.hpp"
#include "slipway/base/process/process.hpp"
#include "slipway/base/text/encoding.hpp"
#include "slipway/base/text/text.hpp"

namespace slipway::sandbox {
namespace {

using namespace std::chrono_literals;

struct Scope {
  pid_t process;
  std::string description;
  /// Each as busctl takes it: a name, a type and the value.
  std::vector<std::vector<std::string>> more_properties;
  std::string name = fmt::format("slipway-{}.scope", random_hex(8));

  void add_properties_to(std::vector<std::string>& words) const {
    auto all = more_properties;
    all.insert(all.end(), {{"PIDs", "au", "1", std::to_string(process)},
                           {"Description", "s", description},
                           {"CollectMode", "s", "inactive-or-failed"},
                           {"TasksMax", "t", std::to_string(UINT64_MAX)}});
    words.push_back(std::to_string(all.size()));
    for (const auto& property : all) words.insert(words.end(), property.begin(), property.end());
  }
};

Command calling_systemd(const std::string& method, const std::string& signature) {
  Command command{.arguments = {"busctl", geteuid() == 0 ? "--system" : "--user", "call",
                                "org.freedesktop.systemd1", "/org/freedesktop/systemd1",
                                "org.freedesktop.systemd1.Manager", method, signature}};
  if (geteuid() == 0) return command;
  // The variables are missing under su and cron, and under dbus-run-session lead to a bus without systemd.
  const auto bus = fmt::format("/run/user/{}/bus", geteuid());
  if (!path_exists(bus)) {
    throw Error{fmt::format("your user has no systemd of its own that answers at {}", bus),
                "install dbus-user-session, and log in again or run: sudo loginctl enable-linger $USER"};
  }
  command.environment["DBUS_SESSION_BUS_ADDRESS"] = "unix:path=" + bus;
  return command;
}

void start(const Scope& scope, const std::optional<Scope>& needed, const Deadline& deadline) {
  auto command = calling_systemd("StartTransientUnit", "ssa(sv)a(sa(sv))");
  auto& words = command.arguments;
  words.insert(words.end(), {scope.name, "fail"});
  scope.add_properties_to(words);
  words.emplace_back(needed ? "1" : "0");
  if (needed) {
    words.push_back(needed->name);
    needed->add_properties_to(words);
  }
  run_checked(command, deadline);
  // The answer names a job that is yet to run.
  if (!poll_until({1ms, 50ms}, deadline, [&] { return cgroup_of(scope.process).filename() == scope.name; })) {
    throw TimedOut{"systemd has not started " + scope.name};
  }
}

}  // namespace

Path cgroup_of(pid_t process) {
  const auto hierarchies = "\n" + read_file(fmt::format("/proc/{}/cgroup", process));
  const auto name = cut(cut(hierarchies, "\n0::/").after, "\n").before;
  return name.empty() ? Path{cgroup_root} : Path{cgroup_root} / name;
}

bool has_unified_hierarchy() {
  struct statfs mount{};
  return statfs(cgroup_root, &mount) == 0 && mount.f_type == CGROUP2_SUPER_MAGIC;
}

bool has_systemd() {
  return path_exists("/run/systemd/system");
}

void enter_delegated_scope(const std::string& description, const Deadline& deadline) {
  start({getpid(), description, {{"Delegate", "b", "true"}}}, {}, deadline);
}

void tie_to_this_process(pid_t child, Duration grace, const Deadline& deadline) {
  const Scope own{getpid(), "Slipway's guard of a command"};
  start({child,
         "A command of slipway run",
         {{"BindsTo", "as", "1", own.name},
          {"After", "as", "1", own.name},
          // Or else systemd would end the whole command when the kernel kills one of its processes.
          {"Delegate", "b", "true"},
          {"TimeoutStopUSec", "t", std::to_string(grace / 1us)}}},
        own, deadline);
}

}  // namespace slipway::sandbox
