#include <fmt/core.h>

#include "slipway/base/environment.hpp"
#include "slipway/base/process/process.hpp"
#include "slipway/components/sources.hpp"

namespace slipway::components {
namespace {

/// conda has written the environment's path into the program, as the place of its libraries. It is changed
/// the same way, because runc starts itself again without LD_LIBRARY_PATH and from a copy that has no
/// directory.
void relocate(const Path& program, const Path& prefix) {
  auto bytes = read_file(program);
  const auto old_place = (prefix / "lib").string();
  const auto new_place = fmt::format("$ORIGIN/lib:{}{}", spare_library_directory, '\0');
  if (const auto at = bytes.find(old_place); at != std::string::npos) {
    bytes.replace(at, new_place.size(), new_place);
  }
  write_file(program, bytes);
}

void take_library(const FetchRequest& request, const Path& prefix) {
  make_private_directories(request.directory / "lib");
  for (const auto& file : list_directory(prefix / "lib")) {
    const auto name = file.filename().string();
    if (name.starts_with(fmt::format("{}.so.", request.program.conda_library))) {
      copy_path(file, request.directory / "lib" / name);
    }
  }
  relocate(request.directory / request.program.name, prefix);
}

}  // namespace

std::optional<Path> find_conda() {
  for (const auto* name : {"micromamba", "mamba", "conda"}) {
    if (auto path = find_program(name)) return path;
  }
  return std::nullopt;
}

void fetch_from_conda(const Path& conda, const FetchRequest& request, const Deadline& deadline) {
  const auto& pinned = request.program.pinned;
  const auto version = !request.version || request.version->admits(pinned) ? pinned : *request.version;
  const auto prefix = request.directory / "environment";
  const auto library = request.program.conda_library;

  // The catalog says what else a program needs. "name=1.33" takes the newest 1.33 release.
  Command command{.arguments = {conda, "create", "--quiet", "--yes", "--no-deps", "--override-channels",
                                "--channel", "conda-forge", "--prefix", prefix,
                                fmt::format("{}={}", request.program.conda_package, version.to_string())},
                  .environment = {{"CONDA_REGISTER_ENVS", "false"}, {"MAMBA_REGISTER_ENVS", "false"}}};
  if (!library.empty()) command.arguments.emplace_back(library);
  run_checked(command, deadline);

  // Copied, because the environment's files are links into conda's own cache.
  for (const auto& program : catalog()) {
    for (const auto& name : program.files()) {
      for (const auto& file : {prefix / "bin" / name, prefix / "lib/cni" / name}) {
        if (path_exists(file)) copy_path(file, request.directory / name);
      }
    }
  }
  if (!library.empty()) take_library(request, prefix);
}

}  // namespace slipway::components
