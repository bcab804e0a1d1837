#include "slipway/sandbox/cgroup/delegation.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "slipway/base/system_error.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/sandbox/cgroup/systemd.hpp"

namespace slipway::sandbox {
namespace {

constexpr std::string_view own_prefix = "slipway-of-";

void write_control(const Path& file, std::string_view text) try {
  write_all(open_file(file, O_WRONLY).get(), text);
} catch (Error& error) {
  error.add_context(file.string());
  throw;
}

void make_cgroup(const Path& cgroup) {
  // A sandbox's root may be another user, and must be able to reach its own.
  if (mkdir(cgroup.c_str(), 0755) != 0 || chmod(cgroup.c_str(), 0755) != 0)
    throw_system_error("cannot make the cgroup " + cgroup.string());
}

/// Leaves those that hold a process.
void remove_cgroup(const Path& cgroup) {
  std::error_code gone;
  for (const auto& entry : std::filesystem::directory_iterator{cgroup, gone}) {
    if (entry.is_directory(gone)) remove_cgroup(entry);
  }
  rmdir(cgroup.c_str());
}

std::vector<std::string> missing_controllers(const Path& list) {
  const auto text = read_file(list);
  const auto present = split(trim(text), ' ');
  std::vector<std::string> missing{"cpu", "memory", "pids"};
  std::erase_if(missing, [&](const std::string& name) { return std::ranges::count(present, name) > 0; });
  return missing;
}

Error lacking(const std::vector<std::string>& controllers) {
  const auto names = join(controllers, " and ");
  if (!missing_controllers(Path{cgroup_root} / "cgroup.controllers").empty()) {
    return Error{"this host's cgroup v2 has no controller for " + names,
                 "boot a kernel that has them enabled"};
  }
  return Error{"systemd does not delegate the controller for " + names,
               R"(put "[Service]" and "Delegate=cpu cpuset io memory pids" into )"
               "/etc/systemd/system/user@.service.d/delegate.conf, and reboot"};
}

/// Those of processes that were killed.
void remove_abandoned_in(const Path& parent) {
  for (const auto& each : list_directory(parent)) {
    const auto name = each.filename().string();
    if (name.starts_with(own_prefix) && !path_exists("/proc/" + name.substr(own_prefix.size())))
      remove_cgroup(each);
  }
}

}  // namespace

Delegation::Delegation(const std::string& description, const Deadline& deadline) {
  if (!has_unified_hierarchy()) {
    throw Error{"this host has its controllers in cgroup v1", "boot with systemd.unified_cgroup_hierarchy=1"};
  }
  if (has_systemd()) {
    enter_delegated_scope(description, deadline);
    path_ = cgroup_of(getpid());
    if (const auto missing = missing_controllers(path_ / "cgroup.controllers"); !missing.empty())
      throw lacking(missing);
  } else {
    make_own_cgroup();
  }
  divide_cgroup(path_, "supervisor");
}

void Delegation::make_own_cgroup() {
  origin_ = cgroup_of(getpid());
  auto parent = *origin_;
  // A cluster outlives the pool that started it.
  while (parent.filename().string().starts_with(own_prefix) ||
         access((parent / "cgroup.procs").c_str(), W_OK) != 0 ||
         !missing_controllers(parent / "cgroup.subtree_control").empty()) {
    if (parent == cgroup_root) {
      throw Error{
          "there is no systemd, and no cgroup that you may write passes on the controllers cpu, memory and "
          "pids",
          R"(run Slipway below a cgroup of yours that has "+cpu +memory +pids" in its cgroup.subtree_control)"};
    }
    parent = parent.parent_path();
  }
  remove_abandoned_in(parent);
  path_ = parent / fmt::format("{}{}", own_prefix, getpid());
  remove_cgroup(path_);
  make_cgroup(path_);
}

Delegation::~Delegation() {
  if (!origin_) return;
  try {
    move_to_cgroup(*origin_, getpid());
    remove_cgroup(path_);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the next one removes it
  }
}

Path Delegation::make_room_for(const std::string& sandbox, const IdMap& ids) const {
  auto cgroup = path_ / sandbox;
  remove_cgroup(cgroup);
  make_cgroup(cgroup);
  for (const auto* file : {".", "cgroup.procs", "cgroup.threads", "cgroup.subtree_control"})
    ids.give_to_root(cgroup / file);
  return cgroup;
}

void move_to_cgroup(const Path& cgroup, pid_t process) {
  write_control(cgroup / "cgroup.procs", std::to_string(process));
}

void divide_cgroup(const Path& cgroup, const std::string& own_leaf) {
  make_cgroup(cgroup / own_leaf);
  move_to_cgroup(cgroup / own_leaf, getpid());
  const auto controllers = read_file(cgroup / "cgroup.controllers");
  std::string change;
  for (const auto name : split(trim(controllers), ' ')) change += fmt::format("+{} ", name);
  write_control(cgroup / "cgroup.subtree_control", change);
}

}  // namespace slipway::sandbox
