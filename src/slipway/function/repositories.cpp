#include "slipway/function/repositories.hpp"

#include <fmt/core.h>

#include "slipway/base/environment.hpp"
#include "slipway/base/error.hpp"
#include "slipway/base/process/process.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/function/project/user_settings.hpp"

namespace slipway::function {
namespace {

Path repositories_directory() {
  return env("FUNC_REPOSITORIES_PATH").value_or(UserSettings::directory() / "repositories");
}

std::string git_program() {
  return env("FUNC_GIT").value_or("git");
}

Path free_place_for(const std::string& name) {
  if (name.empty() || name.starts_with('.') || contains(name, "/") || name == default_repository) {
    throw Error{fmt::format("\"{}\" cannot be a repository's name", name), "use a word without a slash"};
  }
  auto place = repositories_directory() / name;
  if (path_exists(place)) {
    throw Error{fmt::format("there is a repository {} already", name),
                "remove it first, or use another name"};
  }
  return place;
}

}  // namespace

std::vector<Repository> Repository::installed() {
  std::vector<Repository> all;
  for (const auto& each : list_directory(repositories_directory())) {
    if (is_directory(each) && !each.filename().string().starts_with('.'))
      all.push_back({each.filename(), each});
  }
  return all;
}

Repository Repository::find(const std::string& name) {
  std::vector<std::string> names;
  for (const auto& each : installed()) {
    if (each.name == name) return each;
    names.push_back(each.name);
  }
  throw Error{fmt::format("no repository \"{}\" is installed", name),
              names.empty() ? "" : "use " + join(names, ", ")};
}

void Repository::install(const std::string& name, const std::string& url, const Deadline& deadline) {
  const auto place = free_place_for(name);
  make_private_directories(place.parent_path());
  const TempDir draft{place.parent_path()};
  clone_repository(url, draft.path(), deadline);
  rename_path(draft.path(), place);
}

std::string Repository::url(const Deadline& deadline) const {
  const Command ask{
      .arguments = {git_program(), "config", "--file", directory / ".git/config", "remote.origin.url"}};
  return std::string{trim(capture(ask, deadline).output)};
}

void Repository::rename(const std::string& new_name) const {
  rename_path(directory, free_place_for(new_name));
}

void Repository::remove() const {
  const TempDir bin{directory.parent_path()};
  rename_path(directory, bin.path() / name);
}

void clone_repository(const std::string& url, const Path& directory, const Deadline& deadline) {
  const auto [address, branch, has_branch] = cut(url, "#");
  std::vector<std::string> command{git_program(), "clone", "--quiet", "--depth=1"};
  if (has_branch) command.push_back(fmt::format("--branch={}", branch));
  command.insert(command.end(), {"--", std::string{address}, directory});
  run_checked({.arguments = command}, deadline);
}

}  // namespace slipway::function
