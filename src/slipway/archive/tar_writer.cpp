#include "slipway/archive/tar_writer.hpp"

#include <fmt/core.h>

#include <numeric>

#include "slipway/base/error.hpp"
#include "slipway/base/system_error.hpp"

namespace slipway::archive {

namespace fs = std::filesystem;

/// Writes GNU's format, which takes names as bytes. libarchive's writer is not used: digests must not depend
/// on its release, and linking it brings in all of its formats with their libraries.
class Tree::Writer {
 public:
  Writer(unsigned owner, const ByteSink& sink, const Deadline& deadline)
      : owner_{owner}, sink_{sink}, deadline_{deadline} {}

  void add(const Path& path, unsigned mode, const Directory&) const { begin('5', path / "", mode); }
  void add(const Path& path, unsigned mode, const Link& link) const {
    begin('2', path, mode, 0, link.target);
  }
  void add(const Path& path, unsigned mode, const std::string& text) const {
    begin('0', path, mode, text.size());
    sink_(text);
    pad(text.size());
  }
  void add(const Path& path, unsigned mode, const Path& source) const {
    add(path, mode, FileSlice::open(source));
  }

  void add(const Path& path, unsigned mode, const FileSlice& file) const {
    if (file.size > largest_file) {
      throw Error{path.string() + " is larger than the limit of 8 GiB for one file"};
    }
    begin('0', path, mode, file.size);
    file.copy_to(sink_, deadline_);
    pad(file.size);
  }

  void finish() const { sink_(std::string(2 * block_size, '\0')); }

 private:
  static constexpr std::size_t block_size = 512;
  static constexpr std::size_t longest_name = 100;
  static constexpr std::uint64_t largest_file = 077'777'777'777;

  void begin(char type, const std::string& name, unsigned mode, std::uint64_t size = 0,
             const std::string& target = {}) const {
    if (name.size() > longest_name) add_long_name('L', name);
    if (target.size() > longest_name) add_long_name('K', target);

    std::string header(block_size, '\0');
    const auto put = [&](std::size_t offset, std::string_view field) {
      field.copy(&header[offset], longest_name);
    };
    put(0, name);
    put(100, fmt::format("{:07o}", mode));
    put(108, fmt::format("{:07o}", owner_));  // the user
    put(116, fmt::format("{:07o}", owner_));  // the group
    put(124, fmt::format("{:011o}", size));
    put(136, "00000000001");  // to some programs a time of 0 means "no such file"
    put(148, "        ");     // the checksum counts itself as spaces
    put(156, {&type, 1});
    put(157, target);
    put(257, "ustar  ");
    const auto add_byte = [](unsigned sum, unsigned char byte) { return sum + byte; };
    put(148, fmt::format("{:06o}{}", std::accumulate(header.begin(), header.end(), 0U, add_byte), '\0'));
    sink_(header);
  }

  void add_long_name(char type, const std::string& name) const {
    begin(type, "././@LongLink", 0, name.size() + 1);
    sink_({name.c_str(), name.size() + 1});
    pad(name.size() + 1);
  }

  void pad(std::uint64_t size) const { sink_(std::string(-size % block_size, '\0')); }

  unsigned owner_;
  const ByteSink& sink_;
  const Deadline& deadline_;
};

void Tree::put(const Path& path, Entry entry) {
  auto inside = ("/" / path).lexically_normal().relative_path();
  if (!inside.has_filename()) inside = inside.parent_path();
  if (!inside.empty()) entries_.insert_or_assign(inside, std::move(entry));
}

void Tree::add_text(const Path& path, std::string content, unsigned mode) {
  put(path, {std::move(content), mode});
}

void Tree::add_directory(const Path& path, unsigned mode) {
  put(path, {Directory{}, mode});
}

void Tree::add_from_host(const Path& path, const Path& source) {
  std::error_code problem;
  const auto status = fs::status(source, problem);
  if (problem) throw_system_error("cannot read " + source.string(), problem.value());
  add_found(path, source, status);
}

void Tree::add_found(const Path& path, const Path& source, fs::file_status status) {
  if (is_symlink(status)) return add_link(path, read_symlink(source));
  if (is_regular_file(status)) {
    const bool executable = (status.permissions() & fs::perms{0111}) != fs::perms::none;
    return put(path, {source, executable ? 0755U : 0644U});
  }
  if (!is_directory(status)) {
    throw Error{fmt::format("{} is neither a file, a directory nor a link", source.string()),
                "move it away, or name only what is beside it"};
  }
  add_directory(path);
  for (const auto& child : list_directory(source)) {
    add_found(path / child.filename(), child, symlink_status(child));
  }
}

std::vector<Path> Tree::host_files() const {
  std::vector<Path> files;
  for (const auto& [path, entry] : entries_) {
    if (const auto* source = std::get_if<Path>(&entry.content)) files.push_back(*source);
  }
  return files;
}

void Tree::write(const ByteSink& sink, const Deadline& deadline) const {
  const Writer writer{owner_, sink, deadline};
  for (const auto& each : entries_) {
    std::visit([&](const auto& content) { writer.add(each.first, each.second.mode, content); },
               each.second.content);
  }
  writer.finish();
}

}  // namespace slipway::archive
