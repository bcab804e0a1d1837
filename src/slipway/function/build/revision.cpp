#include "slipway/function/build/revision.hpp"

#include "slipway/base/environment.hpp"
#include "slipway/base/process/process.hpp"
#include "slipway/base/text/text.hpp"

namespace slipway::function {
namespace {

bool is_in_repository(const Path& directory) {
  return path_exists(directory / ".git") ||
         (directory.has_relative_path() && is_in_repository(directory.parent_path()));
}

}  // namespace

Revision Revision::of(const Path& project, const Deadline& deadline) {
  const auto git = env("FUNC_GIT").value_or("git");
  if (!is_in_repository(project) || !find_program(git)) return {};
  const auto ask = [&](std::vector<std::string> words) {
    words.insert(words.begin(), {git, "--no-optional-locks"});
    const auto answer = capture({.arguments = words, .directory = project}, deadline);
    return std::string{answer.status.ok() ? trim(answer.output) : ""};
  };
  const auto commit = ask({"rev-parse", "HEAD"}).substr(0, 7);
  if (commit.empty()) return {};
  const bool is_dirty = !ask({"status", "--porcelain", "--", ".", ":!func.yaml"}).empty();
  return {commit + (is_dirty ? "-dirty" : ""), ask({"describe", "--tags"})};
}

}  // namespace slipway::function
