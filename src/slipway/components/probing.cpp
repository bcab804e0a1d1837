#include "slipway/components/probing.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include "slipway/base/error.hpp"
#include "slipway/base/fs/memo.hpp"
#include "slipway/base/process/process.hpp"

namespace slipway::components {
namespace {

std::string identity_of(const Path& path) {
  struct stat file{};
  stat(path.c_str(), &file);
  return fmt::format("{} {} {} {}.{}\n", path.string(), file.st_ino, file.st_size, file.st_ctim.tv_sec,
                     file.st_ctim.tv_nsec);
}

}  // namespace

Version version_of_file(const Program& program, const Path& path, const Deadline& deadline,
                        const Path& libraries) {
  const Memo memo{"versions-v1",
                  identity_of(path) + identity_of(libraries) + identity_of("/etc/ld.so.cache")};
  if (const auto known = Version::parse(memo.load().value_or(""))) return *known;
  const auto version = ask_version(program, path, deadline, libraries);
  memo.save(version.to_string());
  return version;
}

bool finds_its_libraries(const Program& program, const Component& component) try {
  if (!program.debian_package.empty()) {
    version_of_file(program, component.path, Deadline{}, component.libraries());
  }
  return true;
} catch (const Error&) {
  return false;
}

std::string help_of_file(const Path& path, const Deadline& deadline) {
  const Memo memo{"help-v1", identity_of(path)};
  if (auto known = memo.load()) return *known;
  const auto printed = run_checked({.arguments = {path, "--help"}}, deadline);
  auto text = printed.output + printed.errors;
  memo.save(text);
  return text;
}

}  // namespace slipway::components
