#include "slipway/cluster/state/directory.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "slipway/base/backoff.hpp"
#include "slipway/base/environment.hpp"
#include "slipway/base/error.hpp"
#include "slipway/base/text/encoding.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/cluster/state/keys.hpp"
#include "slipway/sandbox/id_map.hpp"

namespace slipway::cluster {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view provisional_mark = "provisional";
constexpr std::string_view shared_lock = ".lock";

Path clusters_root() {
  return state_directory() / "clusters";
}

/// No name that a user may choose starts with a dot.
Path hidden_in(const Path& root) {
  return root / (".tmp-" + random_hex(12));
}

/// Held briefly by whoever adds or removes a directory.
FileLock lock_root(const Path& root, const std::stop_token& stop = {}) {
  make_private_directories(root);
  return FileLock::acquire(root / shared_lock, {}, Deadline{1min, stop});
}

void require_free(const Path& path) {
  if (path_exists(path)) throw Error{fmt::format("{} is in the way of the new cluster", path.string())};
}

void remove_whole(const Path& path) {
  const auto hidden = hidden_in(path.parent_path());
  rename_path(path, hidden);
  sandbox::remove_sandbox_tree(hidden);
}

}  // namespace

bool is_allowed_name(const std::string& name) {
  constexpr std::size_t longest = 63;
  const auto is_allowed = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '-' || c == '_' || c == '.';
  };
  return !name.empty() && name.size() <= longest && name[0] != '.' && name[0] != '-' &&
         std::ranges::all_of(name, is_allowed);
}

void check_name(const std::string& name, std::string_view of_what) {
  if (is_allowed_name(name)) return;
  throw Error{fmt::format("\"{}\" cannot be a {}'s name", name, of_what),
              R"(use up to 63 letters, digits, "-", "_" and ".", and start with a letter or digit)"};
}

Directory Directory::named(const std::string& name) {
  check_name(name, "cluster");
  return Directory{clusters_root() / name};
}

Directory Directory::existing(const std::string& name) {
  auto directory = named(name);
  if (directory.is_committed()) return directory;
  std::vector<std::string> names;
  for (const auto& each : all_named()) names.push_back(each.name());
  throw Error{
      fmt::format("there is no cluster named \"{}\"", name),
      names.empty() ? "create it with: slipway cluster create " + name : "there are: " + join(names, ", ")};
}

std::string Directory::title() const {
  return has_name() ? fmt::format("the cluster \"{}\"", name()) : "the cluster";
}

Directory Directory::unnamed() {
  return Directory{hidden_in(clusters_root())};
}

std::vector<Directory> Directory::all() {
  std::vector<Directory> all;
  for (auto& path : list_directory(clusters_root())) all.emplace_back(std::move(path));
  return all;
}

std::vector<Directory> Directory::all_named() {
  auto named = all();
  std::erase_if(named, std::not_fn(&Directory::is_committed));
  return named;
}

std::optional<Directory> Directory::find(const std::string& ca_pem) {
  std::optional<Directory> found;
  for (const auto& directory : all()) {
    try {
      if (read_file(directory.path() / key_files::authority) != ca_pem) continue;
      found = directory;
      // A copy of a cluster's directory has the same authority.
      if (FileLock::is_held(found->lock_file())) break;
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it is no cluster, or is just starting or going
    }
  }
  return found;
}

void Directory::sweep(const std::stop_token& stop) {
  const auto root = clusters_root();
  if (!path_exists(root)) return;
  const auto lock = lock_root(root, stop);
  for (const auto& path : list_directory(root)) {
    const Directory directory{path};
    const bool abandoned = !FileLock::is_held(directory.lock_file()) &&
                           (directory.name().starts_with(".tmp-") || path_exists(path / provisional_mark));
    try {
      if (abandoned) remove_whole(path);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it is out of the way, and tried again next time
    }
  }
}

void Directory::clear_the_way(const std::stop_token& stop) const {
  // After a create that was killed, its supervisor may still be clearing up.
  poll_until({5ms, 100ms}, Deadline{10s, stop}, [this] { return !FileLock::is_held(lock_file()); });
  sweep(stop);
}

void Directory::move_to(const Directory& place) const {
  const auto root_lock = lock_root(path_.parent_path());
  require_free(place.path());
  rename_path(path_, place.path());
}

FileLock Directory::create(const std::stop_token& stop) const {
  clear_the_way(stop);
  const auto root_lock = lock_root(path_.parent_path(), stop);
  require_free(path_);
  const TempDir draft{path_.parent_path(), ".tmp-"};
  write_file(draft.path() / provisional_mark, "");
  auto lock = FileLock::acquire(Directory{draft.path()}.lock_file(), {}, Deadline{0s});
  rename_path(draft.path(), path_);
  return lock;
}

void Directory::commit() const {
  if (is_committed()) return;
  // A new node holds nothing that a start would not make again.
  for (const auto& entry : list_directory(path_)) {
    if (is_regular_file(entry)) sync_file(entry);
  }
  sync_tree(etcd_data());
  sync_file(path_.parent_path());
  remove_tree(path_ / provisional_mark);
  sync_tree(record_file());
}

bool Directory::is_committed() const {
  std::error_code ignored;
  return has_name() && is_directory(path_, ignored) && !path_exists(path_ / provisional_mark);
}

void Directory::discard() const {
  if (!path_exists(path_)) return;
  const auto lock = lock_root(path_.parent_path());
  if (path_exists(path_)) remove_whole(path_);
}

FileLock Directory::lock_name(const Progress& progress, const std::stop_token& stop) const {
  make_private_directories(path_.parent_path());
  const Deadline deadline{stop};
  auto turn = FileLock::acquire(path_.parent_path() / shared_lock, name(), deadline, [&] {
    progress.step(fmt::format("waiting for another command on {} to end", title()));
  });
  deadline.throw_if_cancelled();
  return turn;
}

}  // namespace slipway::cluster
