#include "slipway/sandbox/namespaces.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/capability.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <memory>

namespace slipway::sandbox {
namespace {

bool set_inheritable_capabilities(bool all) {
  __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> sets{};
  if (syscall(SYS_capget, &header, sets.data()) != 0) return false;
  for (auto& set : sets) set.inheritable = all ? set.permitted : 0;
  return syscall(SYS_capset, &header, sets.data()) == 0;
}

bool write_setting(const char* path, std::string_view text) {
  const Fd file{open(path, O_WRONLY | O_CLOEXEC)};
  return file && write(file.get(), text.data(), text.size()) >= 0;
}

/// What is not there needs no cover.
bool cover(const char* target, const char* with) {
  return mount(with, target, nullptr, MS_BIND, nullptr) == 0 || errno == ENOENT || errno == EACCES;
}

}  // namespace

bool pass_on_capabilities() {
  if (!set_inheritable_capabilities(true)) return false;
  int capability = 0;
  while (prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_RAISE, capability, 0, 0) == 0) ++capability;
  return capability > CAP_SYS_ADMIN;
}

void stop_passing_on_capabilities() {
  set_inheritable_capabilities(false);
}

bool isolate_mounts() {
  return unshare(CLONE_NEWNS) == 0 && mount(nullptr, "/", nullptr, MS_REC | MS_SLAVE, nullptr) == 0;
}

SingleIdMap::SingleIdMap(uid_t user_inside, gid_t group_inside, uid_t user_outside, gid_t group_outside)
    : users_{fmt::format("{} {} 1", user_inside, user_outside)},
      groups_{fmt::format("{} {} 1", group_inside, group_outside)} {}

bool SingleIdMap::write() const {
  return write_setting("/proc/self/setgroups", "deny") && write_setting("/proc/self/uid_map", users_) &&
         write_setting("/proc/self/gid_map", groups_);
}

std::function<bool()> joining_network(pid_t init) {
  const auto open_namespace = [init](std::string_view kind) {
    return std::make_shared<Fd>(open_file(fmt::format("/proc/{}/ns/{}", init, kind), O_RDONLY));
  };
  // Root needs no more rights, and would lose its files in the user namespace.
  return [users = geteuid() == 0 ? nullptr : open_namespace("user"), network = open_namespace("net")] {
    return (!users || setns(users->get(), CLONE_NEWUSER) == 0) && setns(network->get(), CLONE_NEWNET) == 0;
  };
}

std::function<bool()> visiting_network(pid_t init, const Path& resolver_file, const Path& name_service_file) {
  return [join = joining_network(init), resolver_file, name_service_file, is_root = geteuid() == 0,
          as_oneself = SingleIdMap{geteuid(), getegid(), 0, 0}] {
    return join() && isolate_mounts() && cover("/etc/resolv.conf", resolver_file.c_str()) &&
           // systemd-resolved and nscd would answer over Unix sockets, from the host's network.
           cover("/etc/nsswitch.conf", name_service_file.c_str()) &&
           cover("/var/run/nscd/socket", "/dev/null") &&
           (is_root || (unshare(CLONE_NEWUSER) == 0 && as_oneself.write()));
  };
}

}  // namespace slipway::sandbox
