#include "slipway/function/core_service.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "slipway/function/objects.hpp"
#include "slipway/function/requests.hpp"
#include "slipway/kube/object.hpp"
#include "slipway/kube/watch.hpp"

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
  if (!service || (knative_may_have_it_ && is_knatives(*service))) return service;
  if (!is_a_function(*service) || deployer_of(*service) == "keda") throw not_ours(services(), *service);
  return service;
}

void CoreService::free(const Deadline& deadline) {
  const auto service = find(deadline);
  if (!service) return;
  if (!freed_) freed_ = service;
  evict(*service, deadline);
}

/// Its owner is told nothing of a Service that is no longer its own, and so does not make it again at once.
void CoreService::evict(const Json& service, const Deadline& deadline) const try {
  const JsonObject disowned{
      {"metadata", JsonObject{{"uid", kube::uid_of(service)}, {"ownerReferences", nullptr}}}};
  client_.send(kube::merge_patch(services().path(ref_.namespace_name, ref_.name), disowned), deadline);
  client_.remove(services(), service, deadline);
  kube::watch(client_, {.resource = services(), .namespace_name = ref_.namespace_name, .name = ref_.name},
              deadline, [&](const kube::WatchEvent& event) {
                return event.type != kube::WatchEvent::Type::deleted &&
                       std::ranges::count(event.objects, kube::uid_of(service), kube::uid_of) > 0;
              });
} catch (Error& error) {
  error.add_context(fmt::format("cannot hand over the Service {} in {}", ref_.name, ref_.namespace_name));
  throw;
}

void CoreService::restore(const Deadline& deadline) {
  if (!freed_) return;
  auto service = *std::exchange(freed_, std::nullopt);
  for (const auto* key : {"uid", "resourceVersion", "creationTimestamp", "managedFields"}) {
    erase_at(service, {"metadata", key});
  }
  while (true) {
    if (const auto successor = client_.get(services(), ref_.namespace_name, ref_.name, deadline)) {
      evict(*successor, deadline);
    }
    try {
      client_.write(services(), service, deadline);
      return;
    } catch (const kube::ApiError& error) {
      // Another Service may have been given its address.
      const bool gave_up_address = error.code() == 422 && erase_at(service, {"spec", "clusterIP"}) &&
                                   erase_at(service, {"spec", "clusterIPs"});
      if (error.code() != 409 && !gave_up_address) throw;
    }
  }
}

}  // namespace slipway::function
