#pragma once

#include <string>
#include <vector>

#include "slipway/base/fs/file_lock.hpp"
#include "slipway/base/fs/files.hpp"
#include "slipway/base/progress.hpp"

namespace slipway::cluster {

/// For what is stored under a name. The second throws `Error`.
bool is_allowed_name(const std::string& name);
void check_name(const std::string& name, std::string_view of_what);

/// The part of a cluster's directory that is the hub's, or a node's.
struct SandboxDirectory {
  Path path;

  /// Its "/". That holds files of many users, and nothing in it can be trusted.
  Path root() const { return path / "root"; }
  Path configuration() const { return path / "configuration"; }
  /// Where the supervisor admits visitors while the sandbox runs.
  Path door() const { return path / "door"; }
};

/// The private directory that holds all of one cluster, and in which its servers run.
///
/// Its lock file is held for as long as any of the cluster's processes lives. Until `commit`, the directory
/// is provisional: once the lock is free, the next command removes it. A throwaway cluster never commits.
class Directory {
 public:
  explicit Directory(Path path) : path_{std::move(path)} {}

  /// Where the cluster of this name is or would be. Throws `Error` for a name that is not allowed.
  static Directory named(const std::string& name);
  /// The same, and also throws if there is none.
  static Directory existing(const std::string& name);
  /// A place for a throwaway cluster.
  static Directory unnamed();
  /// Also those that are just starting or going, and whatever else lies among them.
  static std::vector<Directory> all();
  /// The committed ones, by name.
  static std::vector<Directory> all_named();
  /// The cluster, named or not, that has this certificate authority.
  static std::optional<Directory> find(const std::string& ca_pem);
  /// Removes the provisional directories that nothing runs in.
  static void sweep(const std::stop_token& stop);

  const Path& path() const { return path_; }
  std::string name() const { return path_.filename(); }
  /// False for a throwaway cluster, and for a pool's spare.
  bool has_name() const { return !name().starts_with('.'); }
  /// For messages: `the cluster "dev"`, or "the cluster".
  std::string title() const;
  Path record_file() const { return path_ / "cluster.json"; }
  Path kubeconfig() const { return path_ / "kubeconfig"; }
  Path lock_file() const { return path_ / "lock"; }
  Path control_socket() const { return path_ / "control"; }
  Path etcd_data() const { return path_ / "etcd"; }
  SandboxDirectory hub() const { return {path_ / "hub"}; }
  SandboxDirectory node(int slot) const {
    return {path_ / (slot == 0 ? "node" : "node-" + std::to_string(slot + 1))};
  }
  /// The files that lead every node's containerd to the registry.
  Path image_routes() const { return hub().path / "hosts"; }
  Path log_of(std::string_view program) const { return path_ / (std::string{program} + ".log"); }

  /// Sweeps, and makes the directory, provisional and locked. Throws `Error` if it exists.
  FileLock create(const std::stop_token& stop) const;
  /// Sweeps, once what an earlier try left here has stopped.
  void clear_the_way(const std::stop_token& stop) const;
  /// For a provisional one. Throws `Error` if the place is taken.
  void move_to(const Directory& place) const;
  /// Flushes all to the disk, and makes the directory permanent.
  void commit() const;
  bool is_committed() const;
  /// Removes it. However this is cut short, no half of a cluster stays under its name.
  void discard() const;

  /// Lets one command at a time create, start, stop or delete this cluster. Throws `Cancelled`.
  FileLock lock_name(const Progress& progress, const std::stop_token& stop) const;

 private:
  Path path_;
};

}  // namespace slipway::cluster
