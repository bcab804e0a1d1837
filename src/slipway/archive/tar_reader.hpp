#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "slipway/base/fs/spool.hpp"

struct archive;  // NOLINT(readability-identifier-naming)

namespace slipway::archive {

constexpr std::uint64_t max_unpacked_bytes = std::uint64_t{1} << 30;

/// Reads a tar archive once from start to end, be it plain or compressed with gzip or zstd. It writes
/// nothing, so the archive's paths and links decide nothing.
///
/// Calls throw `Error` for a damaged archive, and for one that expands past `limit`. Plain content does not
/// expand, and may have any size.
class TarReader {
 public:
  struct Entry {
    enum class Type { file, directory, symbolic_link, hard_link, other };

    Type type = Type::other;
    std::string path;
    std::string link_target;
    bool executable = false;
  };

  /// `fd` may be a pipe, and must outlive this object. `name` is for messages.
  TarReader(int fd, std::string name, const Deadline& deadline, std::uint64_t limit = max_unpacked_bytes);
  TarReader(FileSlice content, std::string name, const Deadline& deadline,
            std::uint64_t limit = max_unpacked_bytes);
  TarReader(const TarReader&) = delete;
  TarReader& operator=(const TarReader&) = delete;
  ~TarReader() = default;

  /// Nothing at the end.
  std::optional<Entry> next();
  /// The content of the entry that `next` gave last.
  void copy_to(const ByteSink& sink);

 private:
  /// Puts the next bytes into an empty string, or none at the end.
  using Source = std::function<void(std::string&)>;

  TarReader(Source source, std::string name, std::uint64_t limit);
  long refill(const void** bytes) noexcept;
  void check(long result) const;

  Source source_;
  std::string name_;
  std::uint64_t limit_;
  std::uint64_t expanded_ = 0;
  std::string input_;
  std::exception_ptr input_failure_;
  std::unique_ptr<::archive, int (*)(::archive*)> reader_;
};

}  // namespace slipway::archive
