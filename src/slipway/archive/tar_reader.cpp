#include "slipway/archive/tar_reader.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <fmt/core.h>

#include <vector>

#include "slipway/base/error.hpp"
#include "slipway/base/handle.hpp"
#include "slipway/base/text.hpp"

namespace slipway::archive {
namespace {

constexpr std::size_t block_size = 262'144;

class TarReader {
 public:
  explicit TarReader(const Path& path) : path_{path}, file_{open_file(path, O_RDONLY)} {
    if (!reader_) throw std::bad_alloc{};
    archive_read_support_format_tar(reader_.get());
    archive_read_support_filter_gzip(reader_.get());
    check(archive_read_open_fd(reader_.get(), file_.get(), block_size));
  }

  /// Null at the end.
  archive_entry* next() {
    archive_entry* entry = nullptr;
    return check(archive_read_next_header(reader_.get(), &entry)) == ARCHIVE_EOF ? nullptr : entry;
  }

  void copy_to(const Fd& out, const Deadline& deadline) {
    std::vector<char> block(block_size);
    while (const auto count = archive_read_data(reader_.get(), block.data(), block.size())) {
      if (count < 0) fail();
      deadline.throw_if_cancelled();
      write_all(out.get(), {block.data(), static_cast<std::size_t>(count)});
    }
  }

 private:
  int check(int result) const {
    if (result < ARCHIVE_WARN) fail();
    return result;
  }

  [[noreturn]] void fail() const {
    const char* reason = archive_error_string(reader_.get());
    throw Error{fmt::format("{} is damaged, or no tar archive: {}", path_.filename().string(),
                            reason != nullptr ? reason : "it ends early")};
  }

  Path path_;
  Fd file_;
  Handle<::archive, archive_read_free> reader_{archive_read_new()};
};

}  // namespace

void extract_programs(const Path& archive, const std::map<std::string, Path>& wanted,
                      const Deadline& deadline, std::uint64_t limit) {
  constexpr std::uint64_t header_size = 512;
  TarReader reader{archive};
  std::uint64_t unpacked = 0;
  while (auto* entry = reader.next()) {
    unpacked += header_size + archive_entry_size(entry);
    if (unpacked > limit) {
      throw Error{
          fmt::format("{} unpacks past the limit of {}", archive.filename().string(), format_size(limit))};
    }
    const char* name = archive_entry_pathname(entry);
    if (name == nullptr || archive_entry_filetype(entry) != AE_IFREG ||
        archive_entry_hardlink(entry) != nullptr) {
      continue;
    }
    if (const auto target = wanted.find(Path{name}.filename()); target != wanted.end()) {
      reader.copy_to(open_file(target->second, O_WRONLY | O_CREAT | O_TRUNC, 0755), deadline);
    }
  }
}

}  // namespace slipway::archive
