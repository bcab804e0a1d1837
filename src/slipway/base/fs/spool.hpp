#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "slipway/base/deadline.hpp"
#include "slipway/base/fs/files.hpp"

// Content that may be too large for memory. Every function throws `Error`.
namespace slipway {

/// Receives a stream piece by piece.
using ByteSink = std::function<void(std::string_view)>;

/// A range of an open file. Copies share the file, and may read it from several threads.
struct FileSlice {
  std::shared_ptr<const Fd> file;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;

  /// The whole of a regular file, as long as it is now.
  static FileSlice open(const Path& path);

  /// Fills `buffer` from `position` on, as far as the slice goes, and returns how much that was.
  std::size_t read_at(std::uint64_t position, std::span<char> buffer) const;
  void copy_to(const ByteSink& sink, const Deadline& deadline) const;
  /// At most the first `count` bytes.
  std::string head(std::size_t count) const;
};

/// A file without a name, which is gone with its last slice however the process ends. It is on the cache's
/// disk if it can be, since the temporary directory is often memory.
class Spool {
 public:
  Spool();

  void append(std::string_view bytes);
  /// What was appended since the last call.
  FileSlice cut();

 private:
  std::shared_ptr<const Fd> file_;
  std::uint64_t start_ = 0;
  std::uint64_t end_ = 0;
};

}  // namespace slipway
