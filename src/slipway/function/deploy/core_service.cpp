#include "slipway/function/deploy/core_service.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "slipway/function/deploy/objects.hpp"
#include "slipway/function/deploy/peers.hpp"
#include "slipway/function/deploy/requests.hpp"
#include "slipway/kube/object.hpp"

namespace slipway::function {

using kube::builtin::services;

bool is_knatives(const Json& service) {
  return std::ranges::any_of(items_at(service, {"metadata", "ownerReferences"}), [&](const Json& owner) {
    return text_at(owner, {"apiVersion"}).starts_with("serving.knative.dev/") &&
           text_at(owner, {"name"}) == kube::name_of(service);
  });
}

std::optional<Json> CoreService::find(const Deadline& deadline) const {
  auto service = get_if_allowed(client_, services(), ref_, deadline);
  if (!service) return service;
  // A user who may not see the Knative Service is refused here, and does not replace it unawares.
  const auto owner = is_knatives(*service)
                         ? client_.get(knative_services(), ref_.namespace_name, ref_.name, deadline)
                         : std::nullopt;
  if (owner && is_a_function(*owner)) return service;
  if (!is_a_function(*service) || deployer_of(*service) == "keda") throw not_ours(services(), *service);
  return service;
}

void CoreService::hand_over(const std::optional<Json>& successor, const Deadline& deadline) try {
  original_ = find(deadline);
  if (successor) {
    overwrite(*successor, deadline);
  } else if (original_) {
    client_.remove(services(), *original_, deadline);
  }
} catch (Error& error) {
  error.add_context(fmt::format("cannot hand over the Service {} in {}", ref_.name, ref_.namespace_name));
  throw;
}

void CoreService::restore(const Deadline& deadline) const {
  if (original_) overwrite(*original_, deadline);
}

/// In place, since Knative makes a Service that was deleted again faster than a distant client can.
void CoreService::overwrite(const Json& wanted, const Deadline& deadline) const {
  const auto is_headless = [](const Json& service) {
    return text_at(service, {"spec", "clusterIP"}) == "None";
  };
  auto spec = value_at(wanted, {"spec"});
  if (!is_headless(wanted)) {
    for (const auto* key : {"clusterIP", "clusterIPs"}) {
      erase_at(spec, {key});  // the server keeps or picks them
    }
  }
  const auto update = [&](Json& service) {
    // A Service gains or loses its address only by way of being a mere name.
    const bool needs_detour =
        !text_at(service, {"spec", "clusterIP"}).empty() && is_headless(service) != is_headless(wanted);
    for (const auto* key : {"labels", "annotations", "ownerReferences"}) {
      set_at(service, {"metadata", key}, value_at(wanted, {"metadata", key}));
    }
    set_at(service, {"spec"},
           needs_detour ? JsonObject{{"type", "ExternalName"}, {"externalName", "handover.invalid"}} : spec);
  };
  const auto written = put(client_, services(), ref_, deadline, update).object;
  if (text_at(written, {"spec", "type"}) != text_at(wanted, {"spec", "type"})) {
    put(client_, services(), ref_, deadline, update);
  }
}

}  // namespace slipway::function
