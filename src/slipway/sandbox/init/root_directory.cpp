#include <fcntl.h>
#include <fmt/core.h>
#include <grp.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>

#include "slipway/base/error.hpp"
#include "slipway/base/system_error.hpp"
#include "slipway/sandbox/cgroup/delegation.hpp"
#include "slipway/sandbox/cgroup/systemd.hpp"
#include "slipway/sandbox/init/interior.hpp"

namespace slipway::sandbox {
namespace {

namespace fs = std::filesystem;

constexpr auto old_root = "/.host";

constexpr std::array devices{"/dev/null",   "/dev/zero",    "/dev/full",
                             "/dev/random", "/dev/urandom", "/dev/tty"};

void mount_at(const Path& target, const char* type, unsigned long flags, const char* options = nullptr) {
  fs::create_directories(target);
  if (mount(type, target.c_str(), type, flags, options) != 0) {
    throw_system_error(fmt::format("cannot mount {} on {}", type, target.string()));
  }
}

void change_mount(const Path& target, unsigned long flags) {
  if (mount(nullptr, target.c_str(), nullptr, flags, nullptr) != 0) {
    throw_system_error("cannot change the mount " + target.string());
  }
}

/// Flags that the host has set are locked, and must be repeated.
void make_read_only(const Path& target) {
  struct statvfs status{};
  statvfs(target.c_str(), &status);
  static_assert(int{ST_NOSUID} == MS_NOSUID && int{ST_NODEV} == MS_NODEV && int{ST_NOEXEC} == MS_NOEXEC);
  change_mount(target,
               MS_REMOUNT | MS_BIND | MS_RDONLY | (status.f_flag & (ST_NOSUID | ST_NODEV | ST_NOEXEC)));
}

void make_mount_point(const Path& inside, const Fd& source) {
  const bool is_directory = fs::is_directory(fmt::format("/proc/self/fd/{}", source.get()));
  std::error_code failure;
  fs::create_directories(is_directory ? inside : inside.parent_path(), failure);
  if (failure) throw_system_error("cannot make a place for " + inside.string(), failure.value());
  if (!path_exists(inside)) open_file(inside, O_WRONLY | O_CREAT);
}

Fd detached_copy_of(const Path& source) {
  const auto action = "cannot mount " + source.string();
  return Fd::checked(open_tree(AT_FDCWD, source.c_str(), OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_RECURSIVE),
                     action);
}

void attach(const Fd& tree, const Path& inside, bool is_read_only) {
  make_mount_point(inside, tree);
  mount_attr settings{.attr_set = MOUNT_ATTR_RDONLY};
  if ((is_read_only &&
       mount_setattr(tree.get(), "", AT_EMPTY_PATH | AT_RECURSIVE, &settings, sizeof settings) != 0) ||
      move_mount(tree.get(), "", AT_FDCWD, inside.c_str(), MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_SYMLINKS) !=
          0) {
    throw_system_error("cannot mount " + inside.string());
  }
}

/// Host files, opened while this process can still reach them.
class HostFiles {
 public:
  void add(const Path& inside, const Path& source) { files_.emplace(inside, open_file(source, O_PATH)); }

  void show(bool read_only) const {
    for (const auto& [inside, file] : files_) {
      const auto source = fmt::format("/proc/self/fd/{}", file.get());
      make_mount_point(inside, file);
      if (mount(source.c_str(), inside.c_str(), nullptr, MS_BIND | MS_REC, nullptr) != 0) {
        throw_system_error("cannot mount " + inside.string());
      }
      if (read_only) make_read_only(inside);
    }
  }

 private:
  std::map<Path, Fd> files_;
};

void become_root() {
  if (setgroups(0, nullptr) != 0 || setresgid(0, 0, 0) != 0 || setresuid(0, 0, 0) != 0) {
    throw_system_error("cannot become root in the user namespace");
  }
}

void mount_kernel_file_systems(bool has_cgroup) {
  constexpr auto inert = MS_NOSUID | MS_NODEV | MS_NOEXEC;
  mount_at("/proc", "proc", inert);
  // A container that we run in may have its own read-only, and then ours must be too.
  try {
    mount_at("/sys", "sysfs", inert);
  } catch (const Error&) {
    mount_at("/sys", "sysfs", inert | MS_RDONLY);
  }
  // The namespace's root is the cgroup that this process is in by now.
  if (unshare(CLONE_NEWCGROUP) != 0) throw_system_error("cannot make a cgroup namespace");
  // Programs that find it read-only do without cgroups. This works on a host that uses version 1, too.
  mount_at(cgroup_root, "cgroup2", has_cgroup ? inert : inert | MS_RDONLY);
  mount_at("/run", "tmpfs", MS_NOSUID | MS_NODEV, "mode=755");
  mount_at("/dev", "tmpfs", MS_NOSUID, "mode=755");
  mount_at("/dev/shm", "tmpfs", MS_NOSUID | MS_NODEV, "mode=1777");
  mount_at("/dev/pts", "devpts", MS_NOSUID | MS_NOEXEC, "newinstance,ptmxmode=666,mode=620,gid=5");
}

/// On a host with cgroup v2 alone that does not delegate, every container is in the caller's own cgroup.
/// containerd would watch this file for each, and so use up the user's inotify instances, and report any
/// process of that cgroup that runs out of memory as every container's death. A link to nowhere makes it do
/// without, as it does on other hosts.
void hide_memory_events() {
  constexpr auto events = "/sys/fs/cgroup/memory.events";
  constexpr auto link = "/run/nowhere";
  if (!path_exists(events)) return;
  fs::create_symlink("/run/absent", link);
  const Fd tree{open_tree(AT_FDCWD, link, OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_SYMLINK_NOFOLLOW)};
  if (!tree || move_mount(tree.get(), "", AT_FDCWD, events, MOVE_MOUNT_F_EMPTY_PATH) != 0) {
    throw_system_error(fmt::format("cannot cover {}", events));
  }
}

void make_usual_files() {
  for (const auto* directory : {"/tmp", "/root", "/var/lib", "/var/log"}) fs::create_directories(directory);
  chmod("/tmp", 01777);
  for (const auto& [link, target] : {std::pair{"/var/run", "/run"},
                                     {"/dev/ptmx", "pts/ptmx"},
                                     {"/dev/fd", "/proc/self/fd"},
                                     {"/dev/stdin", "fd/0"},
                                     {"/dev/stdout", "fd/1"},
                                     {"/dev/stderr", "fd/2"}}) {
    if (!path_exists(link)) fs::create_symlink(target, link);
  }
}

}  // namespace

void enter_root(const Layout& layout, std::map<Path, Fd> mapped_shares) {
  change_mount("/", MS_REC | MS_PRIVATE);
  auto shares = std::move(mapped_shares);
  for (const auto& [inside, share] : layout.shares) {
    if (!shares.contains(inside)) shares[inside] = detached_copy_of(share.source);
  }
  HostFiles shown;
  HostFiles device_files;
  for (const auto* path : system_paths()) {
    if (path_exists(path)) shown.add(path, path);
  }
  for (const auto& [inside, source] : layout.shown) shown.add(inside, source);
  for (const auto* path : devices) {
    if (path_exists(path)) device_files.add(path, path);
  }
  if (mount(layout.root.c_str(), layout.root.c_str(), nullptr, MS_BIND, nullptr) != 0 ||
      chdir(layout.root.c_str()) != 0) {
    throw_system_error("cannot mount " + layout.root.string());
  }

  // From here on, a link that an earlier run has left in the root cannot lead out of it.
  become_root();
  const auto old_root_here = fmt::format(".{}", old_root);
  mkdir(old_root_here.c_str(), 0700);
  if (syscall(SYS_pivot_root, ".", old_root_here.c_str()) != 0) {
    throw_system_error("cannot change the root directory");
  }

  // The kernel allows a new /proc and /sys only while the host's are still in the namespace.
  mount_kernel_file_systems(!layout.cgroup.empty());
  shown.show(true);
  device_files.show(false);
  layout.cgroup.empty() ? hide_memory_events() : divide_cgroup(cgroup_root, "init");
  make_usual_files();
  for (const auto& [inside, tree] : shares) attach(tree, inside, layout.shares.at(inside).is_read_only);
  if (umount2(old_root, MNT_DETACH) != 0) throw_system_error("cannot leave the host's root directory");
  rmdir(old_root);
  change_mount("/", MS_REC | MS_SHARED);
}

}  // namespace slipway::sandbox
