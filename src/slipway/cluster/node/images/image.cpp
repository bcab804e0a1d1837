#include "slipway/cluster/node/images/image.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace slipway::cluster {

NodeImage NodeImage::from(const Fields& fields) {
  return {oci::Reference::parse(fields.text("name")), fields.texts("digests"),
          static_cast<std::uint64_t>(fields.count("size")), fields.texts("usedBy")};
}

JsonObject NodeImage::to_json() const {
  return {{"name", name.to_string()},
          {"digest", digests.at(0)},
          {"digests", to_json_array(digests)},
          {"size", size},
          {"usedBy", to_json_array(users)}};
}

bool NodeImage::is_called(const oci::Reference& asked) const {
  if (asked.name() != name.name()) return false;
  if (asked.digest.empty()) return asked.tag == name.tag;
  // What a load printed, NAME:TAG@DIGEST, still means the image after the tag has moved on.
  return std::ranges::count(digests, asked.digest) > 0 &&
         (asked.tag.empty() || name.tag.empty() || asked.tag == name.tag);
}

std::string NodeImage::describe_users() const {
  if (users.size() > 1) return fmt::format("{} and {} more", users.front(), users.size() - 1);
  return users.empty() ? "" : users.front();
}

}  // namespace slipway::cluster
