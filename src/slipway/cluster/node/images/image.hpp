#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "slipway/document/fields.hpp"
#include "slipway/oci/reference.hpp"

namespace slipway::cluster {

/// One name under which a node has an image.
struct NodeImage {
  /// With a tag, or else with a digest.
  oci::Reference name;
  /// The manifest's or the pushed index's, and then any others that find it under this name.
  std::vector<std::string> digests;
  std::uint64_t size = 0;
  /// The objects that name it, each like "Deployment default/web".
  std::vector<std::string> users;

  /// Throws `Error`.
  static NodeImage from(const Fields& fields);
  JsonObject to_json() const;

  /// Whether `asked`, in its canonical form, means this.
  bool is_called(const oci::Reference& asked) const;
  /// "Pod default/web and 2 more", or nothing.
  std::string describe_users() const;
};

}  // namespace slipway::cluster
