#include "slipway/function/deploy/requests.hpp"

#include <fmt/core.h>

#include "slipway/function/deploy/objects.hpp"
#include "slipway/kube/conflict.hpp"
#include "slipway/kube/object.hpp"

namespace slipway::function {
namespace {

constexpr std::size_t page_size = 1000;

Outcome::Change compare(const std::optional<Json>& before, const Json& after) {
  if (!before) return Outcome::Change::created;
  return kube::resource_version_of(*before) == kube::resource_version_of(after) ? Outcome::Change::unchanged
                                                                                : Outcome::Change::updated;
}

}  // namespace

Written put(kube::Client& client, const kube::Resource& resource, const FunctionRef& ref,
            const Deadline& deadline, const std::function<void(Json& object)>& update) {
  return kube::retry_on_conflict([&]() -> Written {
    const auto live = client.get(resource, ref.namespace_name, ref.name, deadline);
    auto object = live.value_or(named_object(resource, ref));
    update(object);
    if (object == live) return {object};
    try {
      auto written = client.write(resource, object, deadline);
      return {.object = written, .change = compare(live, written)};
    } catch (kube::ApiError& error) {
      error.add_context(
          fmt::format("cannot write the {} {} in {}", resource.kind, ref.name, ref.namespace_name));
      throw;
    }
  });
}

std::optional<Json> get_if_allowed(kube::Client& client, const kube::Resource& resource,
                                   const FunctionRef& ref, const Deadline& deadline) try {
  return client.get(resource, ref.namespace_name, ref.name, deadline);
} catch (const kube::ApiError& error) {
  if (error.code() != 403) throw;
  return std::nullopt;
}

bool visit_all(kube::Client& client, const kube::Collection& collection, const Deadline& deadline,
               const std::function<void(const Json&)>& visit) try {
  std::set<std::string> seen;  // a listing that has expired starts again
  const auto visit_and_drop = [&](const Json& object) {
    if (seen.insert(kube::uid_of(object)).second) visit(object);
    return false;
  };
  client.list(collection, deadline, {.page_size = page_size, .keep = visit_and_drop});
  return true;
} catch (const kube::ApiError& error) {
  if (error.code() != 404) throw;
  return false;
}

}  // namespace slipway::function
