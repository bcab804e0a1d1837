#pragma once

#include "slipway/function/build/build.hpp"
#include "slipway/function/build/runtime.hpp"
#include "slipway/function/build/stored_image.hpp"

namespace slipway::function {

struct MadeImages {
  std::vector<StoredImage> images;
  /// The usual base could not be reached, and `BuildOptions::local_base_will_do`.
  bool fell_back = false;
};

/// Has the runtime build for each platform, and stacks the layers from what changes least to what changes
/// most: base, dependencies, large files, other files, program. Those that no other project shares go to
/// `own_layers`. Throws `Error`.
MadeImages make_images(const BuildContext& context, const Store& own_layers, const BuildOptions& options);

/// A pod that must not be root starts only with a user that is a number. Returns whether the image had none.
bool avoid_root(Json& config);

}  // namespace slipway::function
