#pragma once

#include <functional>
#include <vector>

#include "slipway/cluster/node/images/image.hpp"
#include "slipway/cluster/state/directory.hpp"
#include "slipway/net/socket/relay.hpp"

// What a command asks a node's supervisor about images, one question to a connection, in the form of
// channel.hpp:
//
//   list                    both are answered with images {images}, or with failed {message, hint}
//   remove {names, force}
namespace slipway::cluster {

// These two throw `Error`.
std::vector<NodeImage> ask_for_images(const Directory& directory, const Deadline& deadline);
std::vector<NodeImage> ask_to_remove(const Directory& directory, const std::vector<oci::Reference>& names,
                                     bool force, const Deadline& deadline);

/// They are called on many threads. The deadline is cancelled when the asker leaves.
struct ImageAnswers {
  std::function<std::vector<NodeImage>(const Deadline&)> list;
  std::function<std::vector<NodeImage>(const std::vector<oci::Reference>&, bool force, const Deadline&)>
      remove;
};

net::Acceptor serve_image_requests(const Directory& directory, ImageAnswers answers);

}  // namespace slipway::cluster
