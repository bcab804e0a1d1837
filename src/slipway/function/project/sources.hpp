#pragma once

#include <functional>

#include "slipway/archive/tar_writer.hpp"
#include "slipway/function/project/ignore_rules.hpp"

namespace slipway::function {

/// The user and group that a function runs as, and that own its files.
constexpr unsigned function_user = 1000;
/// Where an image has the project.
constexpr auto image_directory = "/func";

/// Text that changes whenever the file at `path` does. Links are followed. Empty if there is none.
std::string file_signature(const Path& path);

/// The files under a directory, as they were at one moment. Calls throw `Error`.
class Sources {
 public:
  struct Entry {
    enum class Type { file, directory, link };
    Path path;  ///< Relative.
    Type type = Type::file;
    std::uint64_t size = 0;
    std::string signature;
  };
  using Filter = std::function<bool(const Entry&)>;

  /// Reads no file's content. Sockets, pipes and Python's virtual environments are passed over.
  Sources(Path directory, const IgnoreRules& rules);
  /// What may go into an image: without `leftovers`, what never does, and what .funcignore files exclude.
  static Sources of_project(Path directory, std::vector<std::string> leftovers = {});

  const Path& directory() const { return directory_; }
  const std::vector<Entry>& entries() const { return entries_; }

  /// Changes with every edit, and also when a file is merely touched or moved to another machine.
  std::string fingerprint(const Filter& only = {}) const;

  /// Refuses a link that leads out of the directory, which would be broken in an image.
  void require_self_contained() const;
  /// As they are to be in an image.
  archive::Tree tree(const Filter& only) const;
  void copy_to(const Path& destination) const;

 private:
  /// The .funcignore of a directory, and those above it.
  struct IgnoreFile;

  explicit Sources(Path directory) : directory_{std::move(directory)} {}
  /// Without `above`, no .funcignore is read.
  void scan(const Path& relative, const IgnoreRules& rules, const IgnoreFile* above);

  Path directory_;
  std::vector<Entry> entries_;
};

}  // namespace slipway::function
