#include "slipway/apply/write/obstacles.hpp"

#include "slipway/base/text/text.hpp"

namespace slipway::apply {

Obstacle obstacle_in(const kube::Status& status, bool definition_changed) {
  const auto says = [&](int code, std::string_view words) {
    return status.code == code && contains(status.message, words);
  };
  if (says(500, "failed calling webhook") || says(500, "conversion webhook for")) return Obstacle::webhook;
  if (says(403, "serviceaccount \"default\" not found") || says(403, "status unknown for quota")) {
    return Obstacle::controller;
  }
  if (says(403, "no PriorityClass with name")) return Obstacle::cache;

  const bool schema_refuses =
      status.code == 400 || status.code == 422 || says(500, "failed to create typed patch object");
  const bool kind_is_missing = status.code == 404 && !says(404, "namespaces \"");
  return definition_changed && (schema_refuses || kind_is_missing) ? Obstacle::cache : Obstacle::none;
}

}  // namespace slipway::apply
