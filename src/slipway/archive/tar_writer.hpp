#pragma once

#include <map>
#include <string>
#include <variant>

#include "slipway/base/fs/spool.hpp"

namespace slipway::archive {

/// What goes into an archive, by path. The same tree gives the same bytes on any day and for any user:
/// entries are sorted, have one owner, and one fixed time.
class Tree {
 public:
  Tree() = default;
  /// `owner` is the number of the user and of the group, in place of root's.
  explicit Tree(unsigned owner) : owner_{owner} {}

  // A path is relative to the archive's root, with or without a first slash. A later entry replaces an
  // earlier one. The directories above an entry are not added.

  void add_text(const Path& path, std::string content, unsigned mode = 0644);
  void add_directory(const Path& path, unsigned mode = 0755);
  void add_content(const Path& path, FileSlice content) { put(path, {std::move(content), 0644}); }
  void add_link(const Path& path, const Path& target) { put(path, {Link{target}, 0777}); }
  /// A file of this machine, or a directory with all below it. `source` itself may be a link, and links below
  /// it stay links. Modes become 0755 or 0644. Files are read by `write`. Throws `Error`.
  void add_from_host(const Path& path, const Path& source);

  bool empty() const { return entries_.empty(); }
  /// The regular files that `add_from_host` found.
  std::vector<Path> host_files() const;

  /// Streams a plain tar archive. Throws `Error`.
  void write(const ByteSink& sink, const Deadline& deadline) const;

 private:
  struct Directory {};
  struct Link {
    Path target;
  };
  struct Entry {
    std::variant<Directory, Link, std::string, Path, FileSlice> content;
    unsigned mode = 0;
  };
  class Writer;

  void put(const Path& path, Entry entry);
  void add_found(const Path& path, const Path& source, std::filesystem::file_status status);

  unsigned owner_ = 0;
  std::map<Path, Entry> entries_;
};

}  // namespace slipway::archive
