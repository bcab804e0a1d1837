#include "slipway/function/build/store.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include "slipway/base/crypto/digest.hpp"
#include "slipway/base/environment.hpp"
#include "slipway/base/fs/file_lock.hpp"

namespace slipway::function {
namespace {

constexpr auto lock_file = "locks";
constexpr auto draft_prefix = "draft-";

/// Returns whether it exists.
bool mark_used(const Path& entry) {
  return utimensat(AT_FDCWD, entry.c_str(), nullptr, 0) == 0 || path_exists(entry);
}

}  // namespace

Store Store::shared() {
  return Store{cache_directory() / "functions-v1"};
}

void Store::discard(const Path& entry) {
  const TempDir bin{entry.parent_path(), draft_prefix};
  std::error_code taken_by_another;
  rename(entry, bin.path() / "entry", taken_by_another);
}

Path Store::entry(std::string_view kind, std::string_view key, const Deadline& deadline,
                  const std::function<void(const Path&)>& fill) const {
  const auto name = fmt::format("{}-{}", kind, sha256_hex(key).substr(0, 32));
  auto path = directory_ / name;
  if (mark_used(path)) return path;

  make_private_directories(directory_);
  const auto lock = FileLock::acquire(directory_ / lock_file, name, deadline);
  if (path_exists(path)) return path;
  remove_abandoned();
  const TempDir draft{directory_, draft_prefix};
  fill(draft.path());
  rename_path(draft.path(), path);
  return path;
}

void Store::remove_abandoned() const {
  for (const auto& each : list_directory(directory_)) {
    std::error_code gone;
    const auto age = std::filesystem::file_time_type::clock::now() - last_write_time(each, gone);
    const std::chrono::days patience{each.filename().string().starts_with(draft_prefix) ? 1 : 30};
    if (!gone && each.filename() != lock_file && age > patience) discard(each);
  }
}

void Store::keep_only(const std::set<Path>& entries) const {
  for (const auto& each : list_directory(directory_)) {
    if (!entries.contains(each) && each.filename() != lock_file) discard(each);
  }
}

}  // namespace slipway::function
