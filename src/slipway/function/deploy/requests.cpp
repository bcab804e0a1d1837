#include "slipway/function/deploy/requests.hpp"

#include <fmt/core.h>

#include "slipway/function/deploy/objects.hpp"
#include "slipway/kube/conflict.hpp"
#include "slipway/kube/object.hpp"
#include "slipway/kube/watch.hpp"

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

bool check_owner(kube::Client& client, const kube::Resource& resource, const FunctionRef& ref,
                 const Deadline& deadline, bool (*is_ours)(const Json&)) {
  return visit_all(client, {.resource = resource, .namespace_name = ref.namespace_name, .name = ref.name},
                   deadline, [&](const Json& object) {
                     if (!is_ours(object)) throw not_ours(resource, object);
                   });
}

std::vector<Json> list_if_allowed(kube::Client& client, const kube::Collection& collection,
                                  const Deadline& deadline) try {
  std::vector<Json> all;
  visit_all(client, collection, deadline, [&](const Json& object) { all.push_back(object); });
  return all;
} catch (const kube::ApiError& error) {
  if (error.code() != 403) throw;
  return {};
}

void await_object(kube::Client& client, const kube::Resource& resource, const Json& object,
                  const Deadline& deadline, const std::function<std::string(const Json&)>& lack) {
  std::string missing;
  const auto is_missing = [&](const Json& live) {
    const auto seen = integer_at(live, {"status", "observedGeneration"});
    missing = seen && seen < integer_at(object, {"metadata", "generation"})
                  ? "its controller has not seen the change"
                  : lack(live);
    return !missing.empty();
  };
  if (!is_missing(object)) return;
  const auto title = fmt::format("the {} {}", resource.kind, kube::name_of(object));
  try {
    kube::watch(
        client,
        {.resource = resource, .namespace_name = kube::namespace_of(object), .name = kube::name_of(object)},
        deadline, [&](const kube::WatchEvent& event) {
          if (event.objects.empty() || event.type == kube::WatchEvent::Type::deleted)
            throw Error{title + " was deleted"};
          return is_missing(event.objects.front());
        });
  } catch (const TimedOut&) {
    throw TimedOut{
        fmt::format("{} is not ready after {}: {}", title, format_duration(deadline.timeout()), missing)};
  }
}

}  // namespace slipway::function
