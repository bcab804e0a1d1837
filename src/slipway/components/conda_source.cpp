#include <fmt/core.h>

#include "slipway/base/environment.hpp"
#include "slipway/base/error.hpp"
#include "slipway/base/process/process.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/components/sources.hpp"
#include "slipway/document/json.hpp"

namespace slipway::components {
namespace {

/// conda has written the environment's path into the program, as the place of its libraries. It is changed
/// the same way, because runc and buildah start themselves again without LD_LIBRARY_PATH and from a copy that
/// has no directory. conda leaves room for 255 characters.
void relocate(const Path& program, const Path& prefix, const Path& home) {
  auto bytes = read_file(program);
  const auto old_place = (prefix / "lib").string();
  const auto new_place =
      fmt::format("$ORIGIN/lib:{}:{}{}", spare_library_directory, (home / "lib").string(), '\0');
  if (const auto at = bytes.find(old_place); at != std::string::npos) {
    bytes.replace(at, new_place.size(), new_place);
  }
  write_file(program, bytes);
}

void take_libraries(const FetchRequest& request, const Path& prefix, const Version& version) {
  make_private_directories(request.directory / "lib");
  for (const auto& file : list_directory(prefix / "lib")) {
    const auto name = file.filename().string();
    if (contains(name, ".so.")) {
      copy_path(file, request.directory / "lib" / name);
    }
  }
  relocate(request.directory / request.program.name, prefix,
           request.store / request.program.name / version.to_string());
}

/// Without dependencies: the catalog says what else a program needs.
Command creating(const Path& conda, const Path& prefix, const std::string& package) {
  return {.arguments = {conda, "create", "--quiet", "--yes", "--no-deps", "--override-channels", "--channel",
                        "conda-forge", "--prefix", prefix, package},
          .environment = {{"CONDA_REGISTER_ENVS", "false"}, {"MAMBA_REGISTER_ENVS", "false"}}};
}

}  // namespace

std::optional<Path> find_conda() {
  for (const auto* name : {"micromamba", "mamba", "conda"}) {
    if (auto path = find_program(name)) return path;
  }
  return std::nullopt;
}

Version newest_kubernetes_on_conda(const Path& conda, const Deadline& deadline) {
  const TempDir scratch;
  auto command = creating(conda, scratch.path() / "environment",
                          std::string{program_named("kube-apiserver").conda_package});
  command.arguments.insert(command.arguments.end(), {"--dry-run", "--json"});
  const auto plan = parse_json(run_checked(command, deadline).output);
  for (const auto& package : items_at(plan, {"actions", "LINK"})) {
    if (const auto version = Version::parse(text_at(package, {"version"}))) return *version;
  }
  throw Error{"it lists no release"};
}

void fetch_from_conda(const Path& conda, const FetchRequest& request, const Deadline& deadline) {
  const auto& program = request.program;
  const auto usual = program.conda_release.value_or(program.pinned);
  const auto asked = program.maker == Maker::kubernetes ? request.wanted.version : std::nullopt;
  const auto version = asked && !asked->admits(usual) ? *asked : usual;
  const auto prefix = request.directory / "environment";
  const auto libraries = split(program.conda_libraries, ' ');
  request.begin(version, "conda-forge");

  // "name=1.33" takes the newest 1.33 release.
  auto command = creating(conda, prefix, fmt::format("{}={}", program.conda_package, version.to_string()));
  command.arguments.insert(command.arguments.end(), libraries.begin(), libraries.end());
  run_checked(command, deadline);

  // Copied, because the environment's files are links into conda's own cache.
  for (const auto& each : catalog()) {
    for (const auto& name : each.files()) {
      for (const auto& file : {prefix / "bin" / name, prefix / "lib/cni" / name}) {
        if (path_exists(file)) copy_path(file, request.directory / name);
      }
    }
  }
  if (!libraries.empty()) take_libraries(request, prefix, version);
}

}  // namespace slipway::components
