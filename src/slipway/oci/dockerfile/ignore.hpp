#pragma once

#include <optional>
#include <string>

#include "slipway/base/fs/files.hpp"

namespace slipway::oci {

/// An ignore file with which buildah leaves out what Docker would. Nothing if the user has none. Throws
/// `Error`.
///
/// buildah enters an ignored directory only if an exception begins with its very name. So it misses
/// `!**/*.go` after `**`, which kubebuilder writes. The result has a further exception, which matches no
/// file, for each directory that it must enter.
std::optional<std::string> ignore_file_for_buildah(const Path& context, const Path& dockerfile);

}  // namespace slipway::oci
