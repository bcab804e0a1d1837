#include "slipway/components/store.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>

#include "slipway/base/environment.hpp"
#include "slipway/base/error.hpp"
#include "slipway/base/file_lock.hpp"
#include "slipway/base/text.hpp"
#include "slipway/components/sources.hpp"

namespace slipway::components {

StoreSettings StoreSettings::from_environment() {
  StoreSettings settings{.cache = cache_directory(), .mirror = env("SLIPWAY_MIRROR").value_or("")};
  const auto choice = to_lower(env("SLIPWAY_INSTALL_FROM").value_or("auto"));
  if (!is_one_of(choice, {"auto", "conda", "makers", "nowhere"})) {
    throw Error{fmt::format("SLIPWAY_INSTALL_FROM is \"{}\"", choice),
                "set it to auto, conda, makers or nowhere"};
  }
  if (choice == "conda" || (choice == "auto" && settings.mirror.empty())) {
    settings.sources.push_back(Source::conda);
  }
  if (choice == "makers" || choice == "auto") settings.sources.push_back(Source::makers);
  return settings;
}

Store::Store(StoreSettings settings, Progress progress)
    : settings_{std::move(settings)}, progress_{std::move(progress)} {}

Path Store::root() const {
  return settings_.cache / "components-v1";
}

std::vector<Component> Store::installed(const Program& program) const {
  std::vector<Component> components;
  for (const auto& directory : list_directory(root() / program.name)) {
    const auto version = Version::parse(directory.filename().string());
    const auto path = directory / program.name;
    if (version && path_exists(path)) {
      components.push_back({std::string{program.name}, *version, path, "cache"});
    }
  }
  std::ranges::sort(components, std::greater{}, &Component::version);
  return components;
}

std::optional<Component> Store::find(const Program& program, const std::optional<Version>& version) const {
  for (auto& component : installed(program)) {
    if (is_supported(program, component.version) && (!version || version->admits(component.version))) {
      return component;
    }
  }
  return std::nullopt;
}

Component Store::install(const Program& program, const std::optional<Version>& version,
                         const Version& kubernetes, const Deadline& deadline) const {
  if (auto found = find(program, version)) return *found;
  const auto title =
      version ? fmt::format("{} {}", program.name, version->to_string()) : std::string{program.name};
  if (settings_.sources.empty()) {
    throw Error{fmt::format("{} is not installed, and SLIPWAY_INSTALL_FROM forbids installing it", title),
                "unset that variable, or name the programs' directory in KUBEBUILDER_ASSETS"};
  }

  make_private_directories(root());
  const auto lock = FileLock::acquire(root() / ".lock", {}, deadline,
                                      [&] { progress_.step("waiting for another install to end"); });
  if (auto found = find(program, version)) return *found;
  const auto staging = root() / ".staging";
  remove_tree(staging);  // what a killed install left

  std::string reasons;
  for (const auto source : settings_.sources) {
    const auto* name = source == Source::conda ? "conda-forge" : "its makers";
    const auto conda = find_conda();
    if (source == Source::conda && !conda) {
      reasons += "\nfrom conda-forge: none of micromamba, mamba and conda is on PATH";
      continue;
    }
    try {
      progress_.step(fmt::format("installing {} from {}", title, name));
      const TempDir scratch{staging};
      const Order order{program, version, kubernetes, scratch.path()};
      if (conda && source == Source::conda) {
        fetch_from_conda(*conda, order, deadline);
      } else {
        fetch_from_makers(settings_.mirror, order, progress_, deadline);
      }
      admit_programs(scratch.path(), deadline);
      if (auto found = find(program, version)) return *found;
      throw Error{"the release does not hold it"};
    } catch (const Error& error) {
      reasons += fmt::format("\nfrom {}: {}", name, error.message());
    }
  }
  throw Error{
      fmt::format("cannot install {}{}", title, reasons),
      "check the version and the network; or set SLIPWAY_MIRROR, or KUBEBUILDER_ASSETS to a directory "
      "that holds the programs"};
}

void Store::admit_programs(const Path& directory, const Deadline& deadline) const {
  for (const auto& program : catalog()) {
    const auto file = directory / program.name;
    if (!path_exists(file)) continue;
    chmod(file.c_str(), 0755);
    const auto home = root() / program.name / ask_version(program, file, deadline).to_string();
    if (path_exists(home / program.name)) continue;
    sync_tree(file);
    make_private_directories(home);
    rename_path(file, home / program.name);
  }
}

}  // namespace slipway::components
