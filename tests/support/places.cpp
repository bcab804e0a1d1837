#include "support/places.hpp"

#include "slipway/base/environment.hpp"
#include "slipway/base/error.hpp"
#include "slipway/components/toolbox.hpp"

namespace slipway::test {

Path source_directory() {
  return SOURCE_DIRECTORY;
}

Path slipway_program() {
  return PROGRAM;
}

Path component(const std::string& name) {
  return components::Toolbox{}.require(name, Deadline{}).path;
}

std::optional<Path> real_data(const std::string& kind) {
  const auto directory = source_directory().parent_path() / "shared/data" / kind;
  return path_exists(directory) ? std::optional{directory} : std::nullopt;
}

std::optional<Path> go_peer(const std::string& name) {
  auto path = source_directory() / "build/peers" / name;
  if (path_exists(path)) return path;
  if (env("CI")) throw Error{path.string() + " was not built"};
  return std::nullopt;
}

}  // namespace slipway::test
