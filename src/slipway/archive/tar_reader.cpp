#include "slipway/archive/tar_reader.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/core.h>

#include <array>
#include <memory>

#include "slipway/base/error.hpp"
#include "slipway/base/text/text.hpp"

namespace slipway::archive {
namespace {

TarReader::Entry describe(archive_entry* header) {
  using enum TarReader::Entry::Type;
  const auto text = [](const char* bytes) { return bytes != nullptr ? bytes : ""; };
  const auto* path = text(archive_entry_pathname(header));
  if (const char* target = archive_entry_hardlink(header)) return {hard_link, path, target};
  switch (archive_entry_filetype(header)) {
    case AE_IFREG: return {file, path, {}, (archive_entry_perm(header) & 0111) != 0};
    case AE_IFDIR: return {directory, path};
    case AE_IFLNK: return {symbolic_link, path, text(archive_entry_symlink(header))};
    default: return {other, path};
  }
}

auto reading(int fd, const Deadline& deadline) {
  return [fd, deadline](std::string& buffer) {
    if (!wait_readable(fd, deadline)) throw TimedOut{"timed out reading an archive"};
    read_some(fd, buffer);
  };
}

auto reading(FileSlice content, const Deadline& deadline) {
  return [content = std::move(content), deadline, position = std::uint64_t{0}](std::string& buffer) mutable {
    deadline.throw_if_cancelled();
    buffer.resize(65'536);
    buffer.resize(content.read_at(position, buffer));
    position += buffer.size();
  };
}

}  // namespace

TarReader::TarReader(int fd, std::string name, const Deadline& deadline, std::uint64_t limit)
    : TarReader{reading(fd, deadline), std::move(name), limit} {}

TarReader::TarReader(FileSlice content, std::string name, const Deadline& deadline, std::uint64_t limit)
    : TarReader{reading(std::move(content), deadline), std::move(name), limit} {}

TarReader::TarReader(Source source, std::string name, std::uint64_t limit)
    : source_{std::move(source)},
      name_{std::move(name)},
      limit_{limit},
      reader_{archive_read_new(), archive_read_free} {
  if (!reader_) throw std::bad_alloc{};
  archive_read_support_format_tar(reader_.get());
  archive_read_support_filter_gzip(reader_.get());
  archive_read_support_filter_zstd(reader_.get());
  const auto read = [](::archive*, void* self, const void** bytes) {
    return static_cast<TarReader*>(self)->refill(bytes);
  };
  check(archive_read_open(reader_.get(), this, nullptr, read, nullptr));
}

std::optional<TarReader::Entry> TarReader::next() {
  archive_entry* header = nullptr;
  const int result = archive_read_next_header(reader_.get(), &header);
  if (result == ARCHIVE_EOF) return std::nullopt;
  // A warning is about a name's encoding. After a damaged header, libarchive offers to look for the next.
  if (result != ARCHIVE_WARN) check(result);

  constexpr std::uint64_t header_size = 512;
  if (archive_filter_code(reader_.get(), 0) != ARCHIVE_FILTER_NONE ||
      archive_entry_sparse_count(header) > 0) {
    expanded_ += header_size + archive_entry_size(header);
  }
  if (expanded_ > limit_) {
    throw Error{fmt::format("{} unpacks past the limit of {}", name_, format_size(limit_)),
                "a tar archive that is not compressed has no limit"};
  }
  return describe(header);
}

void TarReader::copy_to(const ByteSink& sink) {
  const auto block = std::make_unique_for_overwrite<std::array<char, 262'144>>();  // most entries are small
  while (const auto count = archive_read_data(reader_.get(), block->data(), block->size())) {
    check(count);
    sink({block->data(), static_cast<std::size_t>(count)});
  }
}

long TarReader::refill(const void** bytes) noexcept try {
  input_.clear();
  source_(input_);
  *bytes = input_.data();
  return std::ssize(input_);
} catch (...) {
  input_failure_ = std::current_exception();
  return ARCHIVE_FATAL;
}

void TarReader::check(long result) const {
  if (result >= 0) return;
  if (input_failure_) std::rethrow_exception(input_failure_);
  const char* reason = archive_error_string(reader_.get());
  throw Error{fmt::format("{} is damaged, or no tar archive: {}", name_,
                          reason != nullptr ? reason : "it ends early"),
              "make or fetch it again"};
}

}  // namespace slipway::archive
