#include "slipway/base/fs/spool.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "slipway/base/environment.hpp"
#include "slipway/base/error.hpp"
#include "slipway/base/system_error.hpp"
#include "slipway/base/text/encoding.hpp"

namespace slipway {
namespace {

constexpr std::size_t block_size = 262'144;

/// Not every file system has O_TMPFILE.
Fd open_nameless(const Path& directory) {
  make_private_directories(directory);
  if (Fd file{open(directory.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600)}) return file;
  const auto path = directory / (".spool-" + random_hex(12));
  auto file = open_file(path, O_RDWR | O_CREAT | O_EXCL);
  unlink(path.c_str());
  return file;
}

Fd open_spool() {
  try {
    return open_nameless(cache_directory());
  } catch (const Error&) {
    return open_nameless(env("TMPDIR").value_or("/tmp"));
  }
}

}  // namespace

FileSlice FileSlice::open(const Path& path) {
  auto file = open_file(path, O_RDONLY | O_NONBLOCK);
  struct stat status{};
  if (fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode)) {
    throw Error{fmt::format("{} is not a regular file", path.string())};
  }
  return {std::make_shared<const Fd>(std::move(file)), 0, static_cast<std::uint64_t>(status.st_size)};
}

std::size_t FileSlice::read_at(std::uint64_t position, std::span<char> buffer) const {
  const auto wanted = std::min<std::uint64_t>(buffer.size(), size - std::min(position, size));
  for (std::size_t filled = 0; filled < wanted;) {
    const auto count = TEMP_FAILURE_RETRY(
        pread(file->get(), &buffer[filled], wanted - filled, static_cast<off_t>(offset + position + filled)));
    if (count < 0) throw_system_error("cannot read");
    if (count == 0) throw Error{"the file became shorter while it was read", "try again"};
    filled += count;
  }
  return wanted;
}

void FileSlice::copy_to(const ByteSink& sink, const Deadline& deadline) const {
  std::vector<char> block(std::min<std::uint64_t>(block_size, size));
  for (std::uint64_t position = 0; position < size;) {
    deadline.throw_if_cancelled();
    const auto count = read_at(position, block);
    sink({block.data(), count});
    position += count;
  }
}

std::string FileSlice::head(std::size_t count) const {
  std::string bytes(std::min<std::uint64_t>(count, size), '\0');
  read_at(0, bytes);
  return bytes;
}

Spool::Spool() : file_{std::make_shared<const Fd>(open_spool())} {}

void Spool::append(std::string_view bytes) {
  try {
    write_all(file_->get(), bytes);
  } catch (const Error& error) {
    throw Error{"a temporary file: " + error.message(),
                "make room in the cache directory, or set SLIPWAY_CACHE_DIR to a larger disk"};
  }
  end_ += bytes.size();
}

FileSlice Spool::cut() {
  const auto start = std::exchange(start_, end_);
  return {file_, start, end_ - start};
}

}  // namespace slipway
