#include "slipway/function/dependencies.hpp"

#include <fmt/core.h>

#include "slipway/function/store.hpp"
#include "slipway/oci/groundwork.hpp"

namespace slipway::function {
namespace {

constexpr auto first_native_file = "native";

}  // namespace

Dependencies::Dependencies(const Workshop& workshop, const std::string& key,
                           const std::function<void(const Path&)>& install)
    : workshop_{workshop} {
  entry_ = Store::shared().entry("packages", key, workshop.deadline(), [&](const Path& entry) {
    workshop.progress().step("installing dependencies");
    const auto files = entry / directory_name;
    std::filesystem::create_directory(files);
    install(files);
    const auto native = native_files(files);
    write_file(entry / first_native_file,
               native.empty() ? "" : native.front().lexically_relative(files).string());
  });
}

std::string Dependencies::tie_to_host() const {
  const auto file = read_file(entry_ / first_native_file);
  return file.empty() ? "" : fmt::format("its dependencies hold native code ({})", file);
}

Part Dependencies::part(const Path& place) const {
  return part_from_host(place, directory());
}

Part Dependencies::host_libraries() const {
  return {fmt::format("libraries {} {}", file_signature(directory()), host_libraries_signature()), [this] {
            // A library that a package bundles may find its fellows only once they are loaded, so no one is
            // warned.
            return oci::libraries_in_place(native_files(directory()), {}, workshop_.deadline(), directory());
          }};
}

}  // namespace slipway::function
