#include "slipway/cluster/state/failure_record.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>

#include "slipway/base/text/text.hpp"

namespace slipway::cluster {
namespace {

constexpr std::size_t record_size = 8192;

}  // namespace

FailureRecord::FailureRecord(const Directory& directory)
    : lock_{directory.lock_file()},
      reserved_{directory.path() / "running"},
      filled_{directory.path() / "failure"} {}

void FailureRecord::reserve() const {
  write_file(reserved_, std::string(record_size, '\n'));
  remove_tree(filled_);
}

void FailureRecord::fill_in(std::string_view reason) const noexcept {
  const Fd file{open(reserved_.c_str(), O_WRONLY | O_CLOEXEC)};
  if (!file) return;
  std::ignore = write(file.get(), reason.data(), std::min(reason.size(), record_size));
  std::ignore = std::rename(reserved_.c_str(), filled_.c_str());
}

void FailureRecord::withdraw() const {
  for (const auto& file : {reserved_, filled_}) remove_tree(file);
}

std::optional<std::string> FailureRecord::read() const {
  // In the order in which a supervisor that ends changes them, reversed.
  const bool was_killed = !FileLock::is_held(lock_) && path_exists(reserved_);
  const Fd file{open(filled_.c_str(), O_RDONLY | O_CLOEXEC)};
  if (file) {
    const std::string reason{trim(read_all(file.get(), mebibyte))};
    return reason.empty() ? "a server failed, and the disk had no room for the reason" : reason;
  }
  if (was_killed) return "its supervisor was killed, or the machine went down";
  return std::nullopt;
}

std::optional<std::string> lack_of_space(const Directory& directory) {
  constexpr auto etcd_log_segment = 64 * mebibyte;
  std::error_code unknown;
  const auto free = space(directory.path(), unknown).available;
  if (unknown || free >= etcd_log_segment) return std::nullopt;
  return fmt::format("the disk is full, with no space left but {} in {}", format_size(free),
                     directory.path().parent_path().string());
}

}  // namespace slipway::cluster
