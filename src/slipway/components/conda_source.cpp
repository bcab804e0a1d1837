#include <fmt/core.h>

#include "slipway/base/environment.hpp"
#include "slipway/base/process.hpp"
#include "slipway/components/sources.hpp"

namespace slipway::components {

std::optional<Path> find_conda() {
  for (const auto* name : {"micromamba", "mamba", "conda"}) {
    if (auto path = find_program(name)) return path;
  }
  return std::nullopt;
}

void fetch_from_conda(const Path& conda, const Order& order, const Deadline& deadline) {
  const auto pinned = pinned_version(order.program.maker);
  const auto version = !order.version || order.version->admits(pinned) ? pinned : *order.version;
  const auto prefix = order.directory / "environment";

  // The programs need no other package. "name=1.33" takes the newest 1.33 release.
  run_checked({.arguments = {conda, "create", "--quiet", "--yes", "--no-deps", "--override-channels",
                             "--channel", "conda-forge", "--prefix", prefix,
                             fmt::format("{}={}", order.program.conda_package, version.to_string())},
               .environment = {{"CONDA_REGISTER_ENVS", "false"}, {"MAMBA_REGISTER_ENVS", "false"}}},
              deadline);

  // Copied, because the environment's files are links into conda's own cache.
  for (const auto& program : catalog()) {
    const auto file = prefix / "bin" / program.name;
    if (path_exists(file)) copy_path(file, order.directory / program.name);
  }
}

}  // namespace slipway::components
