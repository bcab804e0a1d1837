#pragma once

#include <optional>

#include "slipway/function/build/image_maker.hpp"

namespace slipway::function {

/// The name of the one at the project's top, unless .funcignore lists it. Throws `Error`.
std::optional<Path> find_dockerfile(const Project& project);

/// As `make_images`, with buildah. Its context has the files that may go into an image, and `build.buildEnvs`
/// are its arguments.
MadeImages make_images_from(const Path& dockerfile, const BuildContext& context, const Store& own_layers,
                            const BuildOptions& options);

}  // namespace slipway::function
