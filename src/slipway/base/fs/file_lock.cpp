#include "slipway/base/fs/file_lock.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include "slipway/base/backoff.hpp"
#include "slipway/base/crypto/digest.hpp"
#include "slipway/base/error.hpp"
#include "slipway/base/system_error.hpp"

namespace slipway {
namespace {

using namespace std::chrono_literals;

/// Each name stands for one byte, far beyond the end of the empty file.
struct flock byte_for(std::string_view name, short type) {
  const off_t offset = name.empty() ? 0 : std::stoll(sha256_hex(name).substr(0, 12), nullptr, 16);
  return {.l_type = type, .l_whence = SEEK_SET, .l_start = offset, .l_len = 1};
}

/// Nothing if another lock is in the way.
std::optional<Fd> open_locked(const Path& path, struct flock range) {
  auto file = open_file(path, O_RDWR | O_CREAT);
  if (fcntl(file.get(), F_OFD_SETLK, &range) == 0) return file;
  if (errno != EAGAIN && errno != EACCES) throw_system_error(fmt::format("cannot lock {}", path.string()));
  return std::nullopt;
}

}  // namespace

std::optional<FileLock> FileLock::try_acquire(const Path& path, std::string_view name) {
  auto file = open_locked(path, byte_for(name, F_WRLCK));
  if (!file) return std::nullopt;
  return FileLock{std::move(*file)};
}

FileLock FileLock::acquire(const Path& path, std::string_view name, const Deadline& deadline,
                           const std::function<void()>& on_wait) {
  if (auto lock = try_acquire(path, name)) return std::move(*lock);
  if (on_wait) on_wait();
  // The kernel's blocking call takes neither a deadline nor a stop request.
  auto lock = poll_until({1ms, 25ms}, deadline, [&] { return try_acquire(path, name); });
  if (!lock) {
    throw TimedOut{fmt::format("another process still holds the lock {}", path.string()),
                   "wait for the other slipway command to end, and try again"};
  }
  return std::move(*lock);
}

FileLock FileLock::share(const Path& path) {
  auto file = open_locked(path, byte_for({}, F_RDLCK));
  if (!file) throw Error{fmt::format("another process holds the lock {}", path.string())};
  return FileLock{std::move(*file)};
}

bool FileLock::is_held(const Path& path) {
  const Fd file{open(path.c_str(), O_RDONLY | O_CLOEXEC)};
  auto range = byte_for({}, F_WRLCK);
  return file && fcntl(file.get(), F_OFD_GETLK, &range) == 0 && range.l_type != F_UNLCK;
}

}  // namespace slipway
