#include "slipway/components/toolbox.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "slipway/base/environment.hpp"
#include "slipway/base/error.hpp"
#include "slipway/base/fs/spool.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/components/probing.hpp"
#include "slipway/components/stand_ins.hpp"

namespace slipway::components {
namespace {

/// For when the programs that they stand for have left the cache.
std::optional<Version> version_of_stand_ins() {
  const auto directory = env("KUBEBUILDER_ASSETS");
  const auto stand_ins = directory ? StandIns::in(*directory) : std::nullopt;
  return stand_ins ? Version::parse(stand_ins->kubernetes_version) : std::nullopt;
}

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
  std::optional<Component> stored;
  for (const auto& version : acceptable_versions(program, deadline)) {
    if (!stored) stored = store_.find(program, {version});
  }
  if (stored && program.flaw_of(stored->version) == nullptr) return stored;
  const auto of_host = from_host(program, deadline);
  return of_host && (!stored || of_host->version > stored->version) ? of_host : stored;
}

Component Toolbox::require(std::string_view name, const Deadline& deadline) const {
  if (auto found = find(name, deadline)) return *found;
  const auto& program = program_named(name);
  if (auto better = install_better(program, program.oldest, false, deadline)) return *better;
  const auto versions = acceptable_versions(program, deadline);
  const auto install = [&](const std::optional<Version>& version) {
    auto installed = store_.install(program, {version}, kubernetes_release(deadline), deadline);
    warn_if_flawed(program, installed.version);
    return installed;
  };
  try {
    return install(versions.front());
  } catch (const Error&) {
    if (versions.size() == 1) throw;
  }
  return install(versions.back());
}

void Toolbox::mend(std::string_view name, const Deadline& deadline) const {
  const auto& program = program_named(name);
  const auto present = find(name, deadline);
  if (!present || !is_one_of(present->origin, {"cache", "PATH"})) return;
  if (!install_better(program, present->version, false, deadline)) warn_if_flawed(program, present->version);
}

Component Toolbox::recover(const Component& recorded, const Deadline& deadline) const {
  const auto& program = program_named(recorded.name);
  if (recorded.is_from_store()) {
    if (auto better = install_better(program, recorded.version, true, deadline)) return *better;
    warn_if_flawed(program, recorded.version);
  }
  if (auto stored = store_.find(program, {recorded.version})) return *stored;
  if (path_exists(recorded.path) && finds_its_libraries(program, recorded) &&
      version_of_file(program, recorded.path, deadline, recorded.libraries()) == recorded.version) {
    return recorded;
  }
  if (!program.variable.empty()) {
    if (auto named = from_variables(program, deadline); named && named->version == recorded.version) {
      return *named;
    }
  }
  const auto minor = recorded.version.any_patch();
  Wanted wanted{recorded.version};
  if (program.stepping_stone) {
    wanted = {minor};
  } else if (!program.debian_package.empty()) {
    wanted = {.least = program.stores_data ? minor : Version{}};
    if (auto found = find(recorded.name, deadline); found && wanted.admits(found->version)) return *found;
  }
  return store_.install(program, wanted, kubernetes_release(deadline), deadline);
}

/// The release that mends most of the flaws of `present`, if any can be had.
std::optional<Component> Toolbox::install_better(const Program& program, const Version& present,
                                                 bool has_data, const Deadline& deadline) const {
  for (const auto& flaw : program.flaws) {
    if (present >= flaw.mended_in) break;
    Wanted wanted{.least = flaw.mended_in};
    if (has_data && program.stepping_stone) wanted.version = flaw.mended_in.any_patch();
    try {
      auto better = store_.install(program, wanted, kubernetes_release(deadline), deadline);
      warn_if_flawed(program, better.version);
      return better;
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a lesser release will do
    }
  }
  return std::nullopt;
}

void Toolbox::warn_if_flawed(const Program& program, const Version& version) const {
  const auto* flaw = program.flaw_of(version);
  if (flaw == nullptr || !store_.may_install()) return;
  progress_.warning(fmt::format(
      "{} {} {}, and no better release can be had; SLIPWAY_INSTALL_FROM=nowhere ends the search for one",
      program.name, version.to_string(), flaw->description));
}

std::optional<Component> Toolbox::from_variables(const Program& program, const Deadline& deadline) const {
  const auto named = named_by_variables(program.name);
  if (!named) return std::nullopt;
  auto [variable, path] = *named;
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

std::optional<Component> Toolbox::from_host(const Program& program, const Deadline& deadline) const {
  const auto files = program.files();
  std::vector<std::optional<Path>> candidates;
  if (program.from_path) candidates.push_back(find_system_program(files[0]));
  if (!program.debian_name.empty())
    candidates.push_back(find_system_program(std::string{program.debian_name}));
  if (!program.places.empty()) {
    for (const auto place : split(program.places, ' '))
      candidates.push_back(find_program(std::string{place}));
  }
  for (const auto& found : candidates) {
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
  const auto wanted =
      kubernetes_ ? *kubernetes_ : version_of_stand_ins().value_or(api_server.pinned.any_patch());
  auto present = from_variables(api_server, deadline);
  if (!present) present = store_.find(api_server, {wanted});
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

std::optional<Version> choose_kubernetes(std::string_view text, const Progress& progress,
                                         const Deadline& deadline) {
  if (text.empty()) return std::nullopt;
  if (const auto version = parse_kubernetes_version(text)) return version;
  return Store{StoreSettings::from_environment(), progress}.newest_kubernetes(deadline);
}

std::optional<NamedCopy> named_by_variables(std::string_view name) {
  std::vector<NamedCopy> candidates;
  const auto variable = variable_of(program_named(name));
  if (const auto file = env(variable)) candidates.push_back({variable, *file});
  if (const auto directory = env("KUBEBUILDER_ASSETS"); directory && path_exists(Path{*directory} / name)) {
    candidates.push_back({"KUBEBUILDER_ASSETS", Path{*directory} / name});
  }
  for (const auto& each : candidates) {
    const auto stand_ins = StandIns::in(each.path.parent_path());
    if (!stand_ins) return each;
    const auto real = stand_ins->programs.find(name);
    if (real != stand_ins->programs.end() && path_exists(real->second))
      return NamedCopy{each.variable, real->second};
  }
  return std::nullopt;
}

}  // namespace slipway::components
