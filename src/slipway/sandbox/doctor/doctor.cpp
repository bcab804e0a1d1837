#include "slipway/sandbox/doctor/doctor.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sched.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/utsname.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <array>
#include <cstring>

#include "slipway/base/environment.hpp"
#include "slipway/base/error.hpp"
#include "slipway/base/process/own_program.hpp"
#include "slipway/base/process/process.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/sandbox/cgroup/delegation.hpp"
#include "slipway/sandbox/doctor/apparmor.hpp"
#include "slipway/sandbox/doctor/probes.hpp"
#include "slipway/sandbox/id_map.hpp"

namespace slipway::sandbox {
namespace {

using namespace std::chrono_literals;
using enum Finding::State;

constexpr auto in_a_container = "in a container, run it with --privileged";
constexpr auto other_state_directory =
    "export SLIPWAY_STATE_DIR=DIRECTORY, on a local ext4, XFS or Btrfs disk";

/// Empty if this kernel does not have it.
std::string sysctl(const Path& name) {
  const auto path = "/proc/sys" / name;
  return access(path.c_str(), R_OK) == 0 ? std::string{trim(read_file(path))} : "";
}

std::string how_to_install(const std::string& on_debian, const std::string& on_fedora,
                           const std::string& on_arch) {
  if (find_program("dnf")) return "sudo dnf install " + on_fedora;
  return find_program("pacman") ? "sudo pacman -S " + on_arch : "sudo apt-get install " + on_debian;
}

Finding from_probe(std::string name, int problem, std::string_view action, std::string remedy) {
  if (problem == 0) return {std::move(name), ok, fmt::format("can {}", action)};
  return {std::move(name), failed, fmt::format("cannot {}: {}", action, std::strerror(problem)),
          std::move(remedy)};
}

Finding examine_kernel() {
  utsname system{};
  uname(&system);
  const auto major = cut(system.release, ".");
  const std::pair version{parse_integer(major.before).value_or(0),
                          std::strtol(major.after.data(), nullptr, 10)};
  if (version >= std::pair{5L, 11L}) return {"kernel", ok, system.release};
  return {"kernel", failed, fmt::format("{} has no overlayfs for user namespaces", system.release),
          "upgrade to Linux 5.11 or later"};
}

Finding examine_namespaces() {
  constexpr auto name = "user namespaces";
  const int problem = probe::namespaces();
  if (problem != 0 && sysctl("kernel/apparmor_restrict_unprivileged_userns") == "1" && problem != ENOSPC) {
    return {name, failed, "AppArmor allows them only to programs that have a profile for it",
            how_to_install_profile(this_program())};
  }
  if (problem != 0 && sysctl("kernel/unprivileged_userns_clone") == "0") {
    return {name, failed, "only root may make them", "sudo sysctl -w kernel.unprivileged_userns_clone=1"};
  }
  if (problem == ENOSPC) {
    return {name, failed, fmt::format("the limit of {} is reached", sysctl("user/max_user_namespaces")),
            "sudo sysctl -w user.max_user_namespaces=15000"};
  }
  return from_probe(name, problem, "make them", in_a_container);
}

Finding examine_uidmap() {
  constexpr auto name = "uidmap";
  if (geteuid() == 0) return {name, ok, "root does not need it"};
  if (trim(read_file("/proc/self/uid_map")).ends_with(" 1")) {
    return {name, failed, "this runs in a user namespace with one ID, as under slipway cluster exec",
            "run it from outside"};
  }
  for (const auto* program : {"newuidmap", "newgidmap"}) {
    const auto path = find_system_program(program);
    if (!path) {
      return {name, failed, fmt::format("{} is not installed", program),
              how_to_install("uidmap", "shadow-utils", "shadow")};
    }
    struct stat file{};
    stat(path->c_str(), &file);
    const bool is_setuid_root = file.st_uid == 0 && (file.st_mode & S_ISUID) != 0;
    if (!is_setuid_root && getxattr(path->c_str(), "security.capability", nullptr, 0) <= 0) {
      return {name, failed, fmt::format("{} has no privileges: root must install it", path->string()),
              "install your distribution's package of it again: uidmap, shadow-utils or shadow"};
    }
  }
  return {name, ok, "newuidmap and newgidmap are installed"};
}

Finding examine_ids(bool can_try) {
  constexpr auto name = "ID ranges";
  try {
    const auto ids = IdMap::for_this_user();
    if (can_try) {
      run_checked({.arguments = {find_system_program("true").value_or("true")},
                   .new_namespaces = CLONE_NEWUSER,
                   .on_created = [&](pid_t process) { ids.write_to(process); }},
                  Deadline{1min});
    }
    return {name, ok, ids.to_string()};
  } catch (const Error& error) {
    return {name, failed, error.message(),
            error.hint().empty()
                ? "run Slipway from a login shell, with your own primary group and without no_new_privs"
                : error.hint()};
  }
}

Finding examine_mounts() {
  const int problem = std::max(probe::kernel_file_system("proc"), probe::kernel_file_system("sysfs"));
  auto finding = from_probe("mounts", problem, "mount /proc and /sys", in_a_container);
  if (finding.state == ok && !find_program("mount", "/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin")) {
    return {"mounts", failed, "the kubelet needs the program mount",
            how_to_install("mount", "util-linux", "util-linux")};
  }
  return finding;
}

Finding examine_overlay(const Path& state) {
  try {
    const int problem = probe::overlay(state);
    return from_probe("overlayfs", problem, "mount it in " + state.string(),
                      problem == ENODEV ? "sudo modprobe overlay" : other_state_directory);
  } catch (const Error& error) {
    return {"overlayfs", failed, error.message(), other_state_directory};
  }
}

Finding examine_disk(const Path& state) {
  constexpr auto name = "disk";
  constexpr std::uint64_t least = 256 * mebibyte;
  struct statvfs disk{};
  if (statvfs(state.c_str(), &disk) != 0 || access(state.c_str(), W_OK) != 0) {
    return {name, failed, fmt::format("cannot write to {}: {}", state.string(), std::strerror(errno)),
            other_state_directory};
  }
  if ((disk.f_flag & ST_NOEXEC) != 0) {
    return {name, failed, state.string() + " is mounted noexec", other_state_directory};
  }
  const std::uint64_t free = disk.f_bavail * disk.f_frsize;
  const auto detail = fmt::format("{} free in {}", format_size(free), state.string());
  if (free >= 8 * least) return {name, ok, detail};
  return {name, free < least ? failed : warning,
          fmt::format("only {}; a node needs {}, and room for its images", detail, format_size(least)),
          fmt::format("make room, or {}", other_state_directory)};
}

Path nearest_existing(Path path) {
  while (!path_exists(path) && path.has_relative_path()) path = path.parent_path();
  return path;
}

}  // namespace

std::string_view to_string(Finding::State state) {
  return std::array{"ok", "warning", "failed"}.at(static_cast<std::size_t>(state));
}

std::string Finding::describe() const {
  return fmt::format("{}: {}{}{}", name, detail, remedy.empty() ? "" : "\n  to fix it: ", remedy);
}

Finding examine_tun() {
  constexpr auto name = "outbound traffic";
  if (Fd{open("/dev/net/tun", O_RDWR | O_CLOEXEC)}) return {name, ok, "can open /dev/net/tun"};
  const int problem = errno;
  return {name, warning, fmt::format("cannot open /dev/net/tun: {}", std::strerror(problem)),
          problem == EACCES ? "sudo chmod 666 /dev/net/tun" : "sudo modprobe tun"};
}

Finding examine_limits(const Deadline& deadline) try {
  const Delegation cgroup{"slipway doctor", deadline};
  // containerd takes one for each container, to learn when it runs out of memory.
  constexpr int enough = 512;
  if (const auto watchers = sysctl("fs/inotify/max_user_instances"); parse_integer(watchers) < enough) {
    return {
        "limits", warning,
        fmt::format("they hold, but with {} inotify instances only some 40 pods can run before those run out",
                    watchers),
        fmt::format("sudo sysctl -w fs.inotify.max_user_instances={}", 2 * enough)};
  }
  return {"limits", ok, "the host delegates the cgroup controllers cpu, memory and pids"};
} catch (const Error& error) {
  return {"limits", warning, "pods run without limits and metrics, because " + error.message(), error.hint()};
}

std::vector<Finding> examine_host(const Path& state) {
  const auto existing = nearest_existing(state);
  const auto namespaces = examine_namespaces();
  const auto uidmap = examine_uidmap();
  std::vector findings{examine_kernel(), namespaces, uidmap,
                       examine_ids(namespaces.state == ok && uidmap.state == ok)};
  if (namespaces.state == ok) {
    findings.insert(
        findings.end(),
        {examine_mounts(),
         from_probe("cgroups", probe::kernel_file_system("cgroup2"), "mount cgroup2",
                    "boot with systemd.unified_cgroup_hierarchy=1, or: sudo mount -t cgroup2 none /mnt"),
         from_probe("interfaces", std::max(probe::link("bridge"), probe::link("veth")),
                    "make a bridge and a veth pair", "sudo modprobe -a bridge veth"),
         from_probe("nftables", probe::address_translation(), "translate addresses with nftables",
                    "sudo modprobe -a nf_tables nft_chain_nat nft_ct nft_fib_ipv4 nft_masq nft_nat "
                    "nft_numgen nft_reject_ipv4"),
         examine_overlay(existing)});
  }
  findings.insert(findings.end(), {examine_disk(existing), examine_tun()});
  return findings;
}

}  // namespace slipway::sandbox
