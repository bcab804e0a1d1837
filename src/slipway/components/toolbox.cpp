#include "slipway/components/toolbox.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "slipway/base/environment.hpp"
#include "slipway/base/error.hpp"
#include "slipway/base/fs/spool.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/components/probing.hpp"

namespace slipway::components {
namespace {

std::string variable_of(const Program& program) {
  if (!program.variable.empty()) return std::string{program.variable};
  std::string variable = "TEST_ASSET_";
  for (const char letter : program.name) {
    variable += letter == '-' ? '_' : static_cast<char>(std::toupper(letter));
  }
  return variable;
}

}  // namespace

Toolbox::Toolbox(std::optional<Version> kubernetes, const Progress& progress, StoreSettings settings)
    : kubernetes_{kubernetes}, progress_{progress}, store_{std::move(settings), progress} {}

std::optional<Component> Toolbox::find(std::string_view name, const Deadline& deadline) const {
  const auto& program = program_named(name);
  if (auto named = from_variables(program, deadline)) return named;
  for (const auto& version : acceptable_versions(program, deadline)) {
    if (auto stored = store_.find(program, version)) return stored;
  }
  return from_path(program, deadline);
}

Component Toolbox::require(std::string_view name, const Deadline& deadline) const {
  if (auto found = find(name, deadline)) return *found;
  const auto& program = program_named(name);
  const auto versions = acceptable_versions(program, deadline);
  const auto release = program.maker == Maker::other ? Version{} : kubernetes_release(deadline);
  try {
    return store_.install(program, versions.front(), release, deadline);
  } catch (const Error&) {
    if (versions.size() == 1) throw;
  }
  return store_.install(program, versions.back(), release, deadline);
}

void Toolbox::prefer_sound(std::string_view name, const Deadline& deadline) const {
  const auto& program = program_named(name);
  const auto present = find(name, deadline);
  if (!present || present->origin != "cache" || program.is_sound(present->version)) return;
  try {
    store_.install_sound(program, kubernetes_release(deadline), deadline);
  } catch (const Error& error) {
    progress_.warning(
        fmt::format("{} {} can lose its last write when it crashes, and no later release can be had: {}",
                    name, present->version.to_string(), error.message()));
  }
}

Component Toolbox::recover(const Component& recorded, const Deadline& deadline) const {
  const auto& program = program_named(recorded.name);
  if (recorded.is_from_store() && !program.is_sound(recorded.version)) {
    prefer_sound(recorded.name, deadline);
    if (auto later = store_.find(program, recorded.version.any_patch())) return *later;
  }
  if (auto stored = store_.find(program, recorded.version)) return *stored;
  if (path_exists(recorded.path) && finds_its_libraries(program, recorded) &&
      version_of_file(program, recorded.path, deadline, recorded.libraries()) == recorded.version) {
    return recorded;
  }
  if (!program.variable.empty()) {
    if (auto named = from_variables(program, deadline); named && named->version == recorded.version) {
      return *named;
    }
  }
  if (program.sound_from)
    return store_.install(program, recorded.version.any_patch(), kubernetes_release(deadline), deadline);
  if (!program.debian_package.empty()) return require(recorded.name, deadline);
  return store_.install(program, recorded.version, kubernetes_release(deadline), deadline);
}

std::optional<Component> Toolbox::from_variables(const Program& program, const Deadline& deadline) const {
  auto variable = variable_of(program);
  Path path;
  if (const auto file = env(variable)) {
    path = *file;
  } else if (const auto directory = env("KUBEBUILDER_ASSETS");
             directory && path_exists(Path{*directory} / program.name)) {
    variable = "KUBEBUILDER_ASSETS";
    path = Path{*directory} / program.name;
  } else {
    return std::nullopt;
  }

  const bool overruled = kubernetes_ && program.maker == Maker::kubernetes;
  try {
    const auto found = find_program(path);
    if (!found) {
      throw Error{fmt::format("{} is not a program", path.string()), "correct the variable, or unset it"};
    }
    path = canonical(*found);
    const auto version = version_of_file(program, path, deadline);
    if (overruled && !kubernetes_->admits(version)) return std::nullopt;
    require_supported(program, version);
    return Component{std::string{program.name}, version, path, variable};
  } catch (Error& error) {
    if (overruled) return std::nullopt;
    error.add_context(variable);
    throw;
  }
}

std::optional<Component> Toolbox::from_path(const Program& program, const Deadline& deadline) const {
  if (!program.from_path) return std::nullopt;
  const auto files = program.files();
  for (const auto& name : {files[0], std::string{program.debian_package}}) {
    const auto found = name.empty() ? std::nullopt : find_system_program(name);
    if (!found) continue;
    const auto path = canonical(*found);
    const auto is_beside = [&](const std::string& other) { return path_exists(path.parent_path() / other); };
    if (!std::all_of(files.begin() + 1, files.end(), is_beside)) continue;
    try {
      if (FileSlice::open(path).head(2) == "#!") continue;  // what a wrapper calls would not be in the node
      const auto version = version_of_file(program, path, deadline);
      const auto wanted = acceptable_versions(program, deadline).back();
      if (is_supported(program, version) && (!wanted || wanted->admits(version))) {
        return Component{std::string{program.name}, version, path, "PATH"};
      }
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): another program has this name
    }
  }
  return std::nullopt;
}

Version Toolbox::kubernetes_release(const Deadline& deadline) const {
  const auto& api_server = program_named("kube-apiserver");
  const auto wanted = kubernetes_.value_or(api_server.pinned.any_patch());
  auto present = from_variables(api_server, deadline);
  if (!present) present = store_.find(api_server, wanted);
  return present ? present->version : wanted;
}

/// Best first: the API server's own release, then any other of its minor version.
std::vector<std::optional<Version>> Toolbox::acceptable_versions(const Program& program,
                                                                 const Deadline& deadline) const {
  if (program.maker != Maker::kubernetes) return {std::nullopt};
  const auto release = kubernetes_release(deadline);
  if (!release.patch || program.name == "kube-apiserver" || release == kubernetes_) return {release};
  return {release, release.any_patch()};
}

}  // namespace slipway::components
