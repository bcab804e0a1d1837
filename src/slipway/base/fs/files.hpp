#pragma once

#include <sys/types.h>

#include <cstddef>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "slipway/base/fs/fd.hpp"

// Every function here throws an `Error` that names the path.
namespace slipway {

using Path = std::filesystem::path;

constexpr std::size_t mebibyte = std::size_t{1} << 20;

/// open(2), closed on exec. A new file is private unless `mode` says otherwise.
Fd open_file(const Path& path, int flags, mode_t mode = 0600);

/// Reads a file, or a pipe, of at most `limit` bytes.
std::string read_file(const Path& path, std::size_t limit = 256 * mebibyte,
                      const Deadline& deadline = Deadline{});

/// The last `count` lines of a log, indented to quote in an error. Empty if it cannot be read.
std::string quote_log(const Path& path, std::size_t count);

/// Replaces `path` by rename, so readers see the old content or the new. By default only the owner may read
/// it.
void write_file(const Path& path, std::string_view content, mode_t mode = 0600);

/// As `write_file`, and the content survives a loss of power once this returns.
void write_file_durably(const Path& path, std::string_view content);
/// The same for content that is too large for memory. It may be asked for a second time.
using FileWriter = std::function<void(int fd)>;
void write_file_durably(const Path& path, const FileWriter& write);
/// As `write_file_durably`, for an existing file of the user's: it keeps its mode, and a link to it stays a
/// link.
void rewrite_file(const Path& path, std::string_view content);

/// Replaces `path` by rename with a symbolic link.
void write_link(const Path& path, const Path& target);

/// Flushes a file, or a directory with all below it, and its entry in its parent to the disk.
void sync_tree(const Path& path);

/// Flushes one file, or one directory's list of entries.
void sync_file(const Path& path);

/// Creates the directory and its parents. Those that are new get mode 0700.
void make_private_directories(const Path& path);

/// The entries in name order; none if the directory does not exist.
std::vector<Path> list_directory(const Path& directory);

/// Whether anything is there, following links. A path that cannot be looked at counts as absent.
bool path_exists(const Path& path);

void rename_path(const Path& from, const Path& to);

/// Copies a file or a whole tree, following links.
void copy_path(const Path& from, const Path& to);

/// Removes a file or a whole tree, if it exists.
void remove_tree(const Path& path);

/// A new private directory, removed with its content unless it is renamed first.
class TempDir {
 public:
  explicit TempDir(const Path& parent = std::filesystem::temp_directory_path(),
                   const std::string& prefix = ".slipway-");
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir();

  const Path& path() const { return path_; }

 private:
  Path path_;
};

}  // namespace slipway
