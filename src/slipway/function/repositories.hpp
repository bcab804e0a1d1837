#pragma once

#include <string>
#include <vector>

#include "slipway/base/deadline.hpp"
#include "slipway/base/fs/files.hpp"

// Repositories of templates, laid out as RUNTIME/NAME, and installed where func has them. Calls throw
// `Error`.
namespace slipway::function {

/// What func calls its built-in templates.
constexpr auto default_repository = "default";

struct Repository {
  std::string name;
  Path directory;

  /// By name.
  static std::vector<Repository> installed();
  static Repository find(const std::string& name);
  /// `url` may end with "#BRANCH".
  static void install(const std::string& name, const std::string& url, const Deadline& deadline);

  /// Empty if it is no clone.
  std::string url(const Deadline& deadline) const;
  void rename(const std::string& new_name) const;
  void remove() const;
};

/// Clones into an empty directory.
void clone_repository(const std::string& url, const Path& directory, const Deadline& deadline);

}  // namespace slipway::function
