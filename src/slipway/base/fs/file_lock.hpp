#pragma once

#include <functional>
#include <optional>

#include "slipway/base/deadline.hpp"
#include "slipway/base/fs/files.hpp"

namespace slipway {

/// A lock between processes and threads. The kernel frees it when the last copy of its
/// descriptor closes, so it cannot go stale, and a child that inherits the descriptor keeps it held.
class FileLock {
 public:
  /// Creates the file if needed. One file holds any number of locks, told apart by `name`.
  static std::optional<FileLock> try_acquire(const Path& path, std::string_view name = {});

  /// Calls `on_wait` once if someone else has the lock. Throws `TimedOut` and `Cancelled`.
  static FileLock acquire(const Path& path, std::string_view name, const Deadline& deadline,
                          const std::function<void()>& on_wait = {});

  /// Holds the lock without a name together with others, against anyone who would `acquire` it. Throws
  /// `Error` if someone has.
  static FileLock share(const Path& path);

  /// Looks without taking it.
  static bool is_held(const Path& path);

  int fd() const { return file_.get(); }

 private:
  explicit FileLock(Fd file) : file_{std::move(file)} {}

  Fd file_;
};

}  // namespace slipway
