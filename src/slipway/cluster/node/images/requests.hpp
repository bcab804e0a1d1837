#pragma once

#include <vector>

#include "slipway/cluster/channel.hpp"
#include "slipway/cluster/node/images/image.hpp"
#include "slipway/cluster/state/directory.hpp"

// Both ends of the control socket's messages about images. All of it throws `Error`.
namespace slipway::cluster {

class ImageKeeper;
class ImageSupply;

std::vector<NodeImage> ask_for_images(const Directory& directory, const Deadline& deadline);
std::vector<NodeImage> ask_to_remove(const Directory& directory, const std::vector<oci::Reference>& names,
                                     bool force, const Deadline& deadline);
void ask_to_unpack(const Directory& directory, const std::vector<std::string>& names,
                   const Deadline& deadline);

bool is_about_images(const Message& request);
Message answer_about_images(ImageKeeper& keeper, ImageSupply& supply, const Message& request,
                            const Deadline& deadline);

}  // namespace slipway::cluster
