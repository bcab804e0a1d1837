#include "slipway/components/store.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>

#include "slipway/base/environment.hpp"
#include "slipway/base/error.hpp"
#include "slipway/base/fs/file_lock.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/components/probing.hpp"

namespace slipway::components {

namespace {

constexpr auto store_folder = "components-v1";

std::string_view to_string(Source source) {
  if (source == Source::conda) return "conda-forge";
  if (source == Source::later_debian) return "Debian's later releases";
  return source == Source::debian ? "the distribution's packages" : "upstream";
}

bool offers(Source source, const Program& program) {
  if (source == Source::conda) return !program.conda_package.empty();
  if (source == Source::debian) return !program.debian_package.empty();
  if (source == Source::later_debian) return !program.debian_package.empty() && !program.flaws.empty();
  return program.maker == Maker::kubernetes || !program.download.empty();
}

std::string way_out(const Program& program) {
  if (!program.debian_package.empty() && !program.in_envtest_archive) {
    return fmt::format("check the network, or install your distribution's package of it (Debian's is {})",
                       program.debian_package);
  }
  if (program.maker != Maker::kubernetes && program.download.empty())
    return fmt::format("install your distribution's package {}", program.name);
  return "check the version and the network; or set SLIPWAY_MIRROR, or " +
         (program.variable.empty() ? "KUBEBUILDER_ASSETS to a directory that holds the programs"
                                   : fmt::format("{} to the program's path", program.variable));
}

std::string title_of(const Program& program, const Wanted& wanted) {
  if (wanted.version) return fmt::format("{} {}", program.name, wanted.version->to_string());
  if (wanted.least == Version{}) return std::string{program.name};
  return fmt::format("{} {} or later", program.name, wanted.least.to_string());
}

}  // namespace

bool Component::is_from_store() const {
  return path.parent_path().string().ends_with(
      fmt::format("/{}/{}/{}", store_folder, name, version.to_string()));
}

Path Component::libraries() const {
  const auto directory = path.parent_path() / "lib";
  return is_from_store() && path_exists(directory) ? directory : Path{};
}

StoreSettings StoreSettings::from_environment() {
  StoreSettings settings{.cache = cache_directory(), .mirror = env("SLIPWAY_MIRROR").value_or("")};
  const auto choice = to_lower(env("SLIPWAY_INSTALL_FROM").value_or("auto"));
  if (!is_one_of(choice, {"auto", "conda", "debian", "makers", "nowhere"})) {
    throw Error{fmt::format("SLIPWAY_INSTALL_FROM is \"{}\"", choice),
                "set it to auto, conda, debian, makers or nowhere"};
  }
  if (choice == "conda" || (choice == "auto" && settings.mirror.empty())) {
    settings.sources.push_back(Source::conda);
  }
  if (choice == "debian" || choice == "auto") {
    settings.sources.insert(settings.sources.end(), {Source::debian, Source::later_debian});
  }
  if (choice == "makers" || choice == "auto") settings.sources.push_back(Source::makers);
  return settings;
}

Store::Store(StoreSettings settings, Progress progress)
    : settings_{std::move(settings)}, progress_{std::move(progress)} {}

Path Store::root() const {
  return settings_.cache / store_folder;
}

std::vector<Component> Store::installed(const Program& program) const {
  std::vector<Component> components;
  for (const auto& directory : list_directory(root() / program.name)) {
    const auto version = Version::parse(directory.filename().string());
    const auto path = directory / program.files()[0];
    if (version && path_exists(path)) {
      components.push_back({std::string{program.name}, *version, path, "cache"});
    }
  }
  std::ranges::sort(components, std::greater{}, &Component::version);
  return components;
}

std::optional<Component> Store::find(const Program& program, const Wanted& wanted) const {
  for (auto& component : installed(program)) {
    if (is_supported(program, component.version) && wanted.admits(component.version) &&
        finds_its_libraries(program, component)) {
      return component;
    }
  }
  return std::nullopt;
}

Component Store::install(const Program& program, const Wanted& wanted, const Version& kubernetes,
                         const Deadline& deadline) const {
  if (auto found = find(program, wanted)) return *found;
  if (!may_install()) {
    throw Error{fmt::format("{} is not installed, and SLIPWAY_INSTALL_FROM forbids installing it",
                            title_of(program, wanted)),
                "unset that variable, or name the programs' directory in KUBEBUILDER_ASSETS"};
  }

  make_private_directories(root());
  const auto lock = FileLock::acquire(root() / ".lock", {}, deadline,
                                      [&] { progress_.step("waiting for another install to end"); });
  if (auto found = find(program, wanted)) return *found;
  const auto staging = root() / ".staging";
  remove_tree(staging);  // what a killed install left

  std::string reasons;
  for (const auto source : settings_.sources) {
    if (!offers(source, program)) continue;
    try {
      const TempDir scratch{staging};
      fetch(source, {program, wanted, kubernetes, scratch.path(), progress_, root()}, deadline);
      admit_programs(scratch.path(), deadline);
      progress_.status({});
      if (auto found = find(program, wanted)) return *found;
      if (const auto others = installed(program); !others.empty()) {
        require_supported(program, others[0].version);
      }
      throw Error{"the release does not hold it"};
    } catch (const Error& error) {
      reasons += fmt::format("\nfrom {}: {}", to_string(source), error.message());
    }
  }
  throw Error{fmt::format("cannot install {}{}", title_of(program, wanted), reasons), way_out(program)};
}

bool Store::uses(Source source) const {
  return std::ranges::count(settings_.sources, source) > 0;
}

Version Store::newest_kubernetes(const Deadline& deadline) const {
  std::string obstacle = "SLIPWAY_INSTALL_FROM leaves out upstream releases";
  try {
    if (uses(Source::makers)) return newest_kubernetes_release(settings_.mirror, deadline);
  } catch (const Error& error) {
    obstacle = error.message();
  }

  std::optional<Version> newest;
  if (const auto cached = find(program_named("kube-apiserver"), {})) newest = cached->version;
  try {
    const auto conda = uses(Source::conda) ? find_conda() : std::nullopt;
    if (conda) newest = std::max(newest, std::optional{newest_kubernetes_on_conda(*conda, deadline)});
  } catch (const Error& error) {
    obstacle += "; from conda-forge: " + error.message();
  }
  if (!newest) {
    throw Error{"cannot tell which release of Kubernetes is the latest: " + obstacle,
                "name a version, such as 1.34"};
  }
  progress_.notice(
      fmt::format("taking Kubernetes {}, the latest that can be had: {}", newest->to_string(), obstacle));
  return *newest;
}

void Store::fetch(Source source, const FetchRequest& request, const Deadline& deadline) const {
  if (source == Source::makers) return fetch_from_makers(settings_.mirror, request, deadline);
  if (source == Source::conda) {
    const auto conda = find_conda();
    if (!conda) throw Error{"none of micromamba, mamba and conda is on PATH"};
    return fetch_from_conda(*conda, request, deadline);
  }
  if (!find_program("apt-get")) throw Error{"apt-get is not on PATH"};
  source == Source::debian ? fetch_from_debian(request, root() / ".apt-lists", deadline)
                           : fetch_from_later_debian(request, deadline);
}

void Store::admit_programs(const Path& directory, const Deadline& deadline) const {
  for (const auto& program : catalog()) {
    const auto files = program.files();
    if (!std::ranges::all_of(files, [&](const auto& name) { return path_exists(directory / name); })) {
      continue;
    }

    const auto draft = directory / ".component";
    remove_tree(draft);
    make_private_directories(draft);
    for (const auto& name : files) rename_path(directory / name, draft / name);
    if (path_exists(directory / "lib")) rename_path(directory / "lib", draft / "lib");
    // In root's node they run as another user.
    chmod(draft.c_str(), 0755);
    for (const auto& entry : std::filesystem::recursive_directory_iterator{draft}) {
      chmod(entry.path().c_str(), 0755);
    }

    const auto version = ask_version(program, draft / files[0], deadline, draft / "lib");
    const auto home = root() / program.name / version.to_string();
    if (path_exists(home / files[0]) &&
        finds_its_libraries(program, {.version = version, .path = home / files[0]})) {
      continue;
    }
    sync_tree(draft);
    remove_tree(home);
    make_private_directories(home.parent_path());
    rename_path(draft, home);
  }
}

}  // namespace slipway::components
