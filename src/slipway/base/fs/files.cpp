#include "slipway/base/fs/files.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "slipway/base/error.hpp"
#include "slipway/base/system_error.hpp"
#include "slipway/base/text/encoding.hpp"
#include "slipway/base/text/text.hpp"

namespace slipway {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail(std::string_view action, const Path& path, int code = errno) {
  throw_system_error(fmt::format("cannot {} {}", action, path.string()), code);
}

bool give_name(const Fd& file, const Path& name) {
  const auto source = fmt::format("/proc/self/fd/{}", file.get());
  return linkat(AT_FDCWD, source.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0;
}

FileWriter writing(std::string_view content) {
  return [content](int fd) { write_all(fd, content); };
}

void replace_file(const Path& path, const FileWriter& write, mode_t mode, bool durably) {
  const auto draft = path.parent_path() / fmt::format(".{}.{}", path.filename().string(), random_hex(8));
  const auto directory = fs::absolute(path).parent_path();
  const auto fill = [&](const Fd& file) {
    write(file.get());
    fchmod(file.get(), mode);  // a file system without modes is no reason to fail
    if (durably && fsync(file.get()) != 0) throw_system_error("cannot flush");
  };
  try {
    // Flushing takes long. If the file has no name meanwhile, a process that is killed leaves no draft.
    const Fd unnamed{durably ? open(directory.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600) : -1};
    if (unnamed) fill(unnamed);
    if (!unnamed || !give_name(unnamed, draft)) fill(open_file(draft, O_WRONLY | O_CREAT | O_EXCL));
    rename_path(draft, path);
    if (durably) sync_file(directory);
  } catch (Error& error) {
    unlink(draft.c_str());
    error.add_context(path.string());
    throw;
  }
}

/// A Go program's reason to panic stands above its stacks, whose frames are a function and then its file.
std::string without_go_stacks(std::string_view log) {
  std::vector<std::string> kept;
  for (const auto line : split(log, '\n')) {
    if (line.starts_with('\t') && contains(line, ".go:") && !kept.empty()) {
      kept.pop_back();
    } else {
      kept.emplace_back(line);
    }
  }
  return join(kept, "\n");
}

}  // namespace

Fd open_file(const Path& path, int flags, mode_t mode) {
  if (path.native().find('\0') != std::string::npos) {
    throw Error{"the name of a file holds a NUL character: " + path.string(), "remove it"};
  }
  Fd file{open(path.c_str(), flags | O_CLOEXEC, mode)};
  if (!file) fail("open", path);
  return file;
}

std::string read_file(const Path& path, std::size_t limit, const Deadline& deadline) {
  // Without O_NONBLOCK, opening a named pipe would wait for its writer beyond any deadline.
  const auto file = open_file(path, O_RDONLY | O_NONBLOCK);
  try {
    return read_all(file.get(), limit, deadline);
  } catch (Error& error) {
    error.add_context(path.string());
    throw;
  }
}

std::string quote_log(const Path& path, std::size_t count) {
  constexpr off_t tail_size = 32'768;
  const Fd file{open(path.c_str(), O_RDONLY | O_CLOEXEC)};
  if (!file) return {};
  lseek(file.get(), -tail_size, SEEK_END);  // stays at the start of a shorter file
  std::string tail;
  read_some(file.get(), tail);
  return quote_last_lines(without_go_stacks(tail), count);
}

void write_file(const Path& path, std::string_view content, mode_t mode) {
  replace_file(path, writing(content), mode, false);
}

void write_file_durably(const Path& path, std::string_view content) {
  replace_file(path, writing(content), 0600, true);
}

void write_file_durably(const Path& path, const FileWriter& write) {
  replace_file(path, write, 0600, true);
}

void rewrite_file(const Path& path, std::string_view content) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || access(path.c_str(), W_OK) != 0) fail("write", path);
  replace_file(fs::canonical(path), writing(content), status.st_mode & 0777U, true);
}

void sync_file(const Path& path) {
  if (fsync(open_file(path, O_RDONLY).get()) != 0) fail("flush", path);
}

void sync_tree(const Path& path) {
  if (fs::is_directory(path)) {
    for (const auto& entry : fs::recursive_directory_iterator{path}) {
      std::error_code gone;  // a running server renames its files
      if (entry.is_symlink(gone) || !(entry.is_regular_file(gone) || entry.is_directory(gone))) continue;
      const Fd file{open(entry.path().c_str(), O_RDONLY | O_CLOEXEC)};
      if (file ? fsync(file.get()) != 0 : errno != ENOENT) fail("flush", entry.path());
    }
  }
  sync_file(path);
  sync_file(fs::absolute(path).parent_path());
}

void make_private_directories(const Path& path) {
  std::error_code ignored;
  if (path.empty() || fs::is_directory(path, ignored)) return;
  make_private_directories(path.parent_path());
  if (mkdir(path.c_str(), 0700) != 0) {
    const int code = errno;
    if (!fs::is_directory(path, ignored)) fail("create the directory", path, code);
  }
}

std::vector<Path> list_directory(const Path& directory) {
  std::error_code problem;
  std::vector<Path> entries{fs::directory_iterator{directory, problem}, fs::directory_iterator{}};
  if (problem && problem != std::errc::no_such_file_or_directory) fail("list", directory, problem.value());
  std::ranges::sort(entries);
  return entries;
}

bool path_exists(const Path& path) {
  return access(path.c_str(), F_OK) == 0;
}

void rename_path(const Path& from, const Path& to) {
  if (rename(from.c_str(), to.c_str()) != 0) fail("create", to);
}

void copy_path(const Path& from, const Path& to) {
  std::error_code problem;
  fs::copy(from, to, fs::copy_options::recursive, problem);
  if (problem) fail(fmt::format("copy {} to", from.string()), to, problem.value());
}

void remove_tree(const Path& path) {
  std::error_code problem;
  fs::remove_all(path, problem);
  if (problem && path_exists(path)) fail("remove", path, problem.value());
}

TempDir::TempDir(const Path& parent, const std::string& prefix) : path_{parent / (prefix + random_hex(12))} {
  make_private_directories(parent);
  if (mkdir(path_.c_str(), 0700) != 0) fail("create the directory", path_);
}

TempDir::~TempDir() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

void write_link(const Path& path, const Path& target) {
  const TempDir draft{path.parent_path()};
  if (symlink(target.c_str(), (draft.path() / "link").c_str()) != 0) {
    throw_system_error("cannot create " + path.string());
  }
  rename_path(draft.path() / "link", path);
}

}  // namespace slipway
