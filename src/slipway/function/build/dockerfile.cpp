#include "slipway/function/build/dockerfile.hpp"

#include <fmt/core.h>

#include "slipway/base/text/text.hpp"
#include "slipway/function/project/placeholder.hpp"
#include "slipway/oci/dockerfile/build.hpp"

namespace slipway::function {

std::optional<Path> find_dockerfile(const Project& project) {
  const auto ignore_file = project.directory() / ".funcignore";
  for (const auto* name : {"Dockerfile", "Containerfile"}) {
    if (!path_exists(project.directory() / name)) continue;
    if (!path_exists(ignore_file) || !IgnoreRules::read(ignore_file).excludes(name, false).value_or(false))
      return name;
  }
  return std::nullopt;
}

MadeImages make_images_from(const Path& dockerfile, const BuildContext& context, const Store& own_layers,
                            const BuildOptions& options) {
  const auto& function = context.function();
  const auto& deadline = context.deadline();
  if (!function.build.base_image.empty()) {
    options.progress.warning(
        fmt::format("{} names the base, so build.baseImage has no effect", dockerfile.string()));
  }
  oci::BuildOptions building{.context = context.copy_of(context.sources(), "context"),
                             .progress = options.progress};
  building.file = building.context / dockerfile;
  for (const auto& each : function.build.variables)
    building.arguments.push_back(each.name + "=" + local_value(each).value_or(""));

  std::set platforms(options.platforms.begin(), options.platforms.end());
  platforms.insert(options.more_platforms.begin(), options.more_platforms.end());
  MadeImages made;
  for (const auto& platform : platforms) {
    building.platform = platform;
    const auto built = oci::build_dockerfile(building, oci::Store{deadline}, deadline);
    auto& image = made.images.emplace_back(StoredImage{.config = built.config});
    for (const auto& layer : built.layers)
      image.layers.push_back(StoredLayer::keep(own_layers, layer, options.packing, deadline));
    const auto user = text_at(image.config, {"config", "User"});
    if (avoid_root(image.config) && !user.empty()) {
      options.progress.warning(fmt::format(
          "the function runs as user {}, since {} has USER {} and a pod needs a number other than 0",
          function_user, dockerfile.string(), user));
    }
  }
  return made;
}

}  // namespace slipway::function
