#pragma once

#include <span>

#include "slipway/oci/pack/pack.hpp"

namespace slipway::oci {

/// Throws an `Error` for a symbolic link that leads out of an added directory and would not work in the
/// image. Such a link is never followed, since that would publish a file that the user did not name.
///
/// A relative link to a file of this machine must lead to that same file, by way of another addition. Any
/// other must lead to something in `layers`, which are opened only then, or to what every container has.
void require_working_links(std::span<const PackOptions::Addition> additions, std::span<const Layer> layers,
                           const Deadline& deadline);

}  // namespace slipway::oci
