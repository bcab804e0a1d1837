#include "slipway/function/dependencies.hpp"

#include <fmt/core.h>

#include "slipway/function/store.hpp"
#include "slipway/oci/groundwork.hpp"

namespace slipway::function {
namespace {

constexpr auto first_native_file = "native";

}  // namespace

Dependencies::Dependencies(const Workshop& workshop, const Recipe& recipe)
    : workshop_{workshop}, is_shared_{!recipe.from_sources} {
  const auto fill = [&](const Path& entry) {
    entry_ = entry;
    workshop.progress().step(is_shared_
                                 ? "installing dependencies"
                                 : "installing dependencies, which depend on all of the project's files");
    std::filesystem::create_directory(directory());
    recipe.install(directory());
    const auto native = native_files(directory());
    write_file(entry / first_native_file,
               native.empty() ? "" : native.front().lexically_relative(directory()).string());
  };
  const auto key = fmt::format("{} {} {}", recipe.name, recipe.key, workshop.settings());
  entry_ = is_shared_ ? Store::shared().entry("dependencies", key, workshop.deadline(), fill)
                      : workshop.directory(recipe.name, key + workshop.sources().fingerprint(), fill);
}

std::string Dependencies::tie_to_host() const {
  const auto file = read_file(entry_ / first_native_file);
  return file.empty() ? "" : fmt::format("its dependencies hold native code ({})", file);
}

Part Dependencies::part(const Path& place, const Path& inside) const {
  auto part = part_from_host(place, directory() / inside);
  part.is_shared = is_shared_;
  return part;
}

Part Dependencies::host_libraries() const {
  // A library that a package bundles may find its fellows only once they are loaded, so no one is warned.
  const auto files = [this] {
    return oci::libraries_in_place(native_files(directory()), {}, workshop_.deadline(), directory());
  };
  return {fmt::format("libraries {} {}", file_signature(directory()), host_libraries_signature()), files,
          is_shared_};
}

}  // namespace slipway::function
