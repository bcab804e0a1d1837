#include "slipway/testkit/objects.hpp"

#include <fmt/core.h>

#include "slipway/apply/write/comparison.hpp"
#include "slipway/base/backoff.hpp"
#include "slipway/document/write/yaml_writer.hpp"
#include "slipway/kube/discovery.hpp"
#include "slipway/kube/object.hpp"
#include "slipway/kube/watch.hpp"

namespace slipway::testkit {
namespace {

using namespace std::chrono_literals;

std::optional<kube::Collection> locate(kube::Client& client, const ObjectName& name,
                                       const Deadline& deadline) {
  kube::Discovery discovery;
  discovery.fetch_more(client, name.api_version, deadline);
  const auto* resource = discovery.find(name.api_version, name.kind);
  if (resource == nullptr) return std::nullopt;
  const auto& place =
      name.namespace_name.empty() ? client.connection().default_namespace : name.namespace_name;
  return kube::Collection{
      .resource = *resource, .namespace_name = resource->namespaced ? place : "", .name = name.name};
}

}  // namespace

ObjectName ObjectName::of(const Json& object) {
  return {text_at(object, {"apiVersion"}), text_at(object, {"kind"}), kube::name_of(object),
          kube::namespace_of(object)};
}

Json ObjectName::to_json() const {
  JsonObject metadata{{"name", name}};
  if (!namespace_name.empty()) metadata["namespace"] = namespace_name;
  return JsonObject{{"apiVersion", api_version}, {"kind", kind}, {"metadata", std::move(metadata)}};
}

std::string ObjectName::describe() const {
  return kube::ObjectRef{kube::GroupVersion::parse(api_version).group, kind, namespace_name, name}.describe();
}

bool has_kind(kube::Client& client, const ObjectName& name, const Patience& patience) {
  return locate(client, name, patience.deadline()).has_value();
}

Json read_object(kube::Client& client, const ObjectName& name, const Patience& patience) {
  const auto deadline = patience.deadline();
  const auto place = locate(client, name, deadline);
  return place ? client.get(place->resource, place->namespace_name, name.name, deadline).value_or(nullptr)
               : nullptr;
}

Observation await_object(kube::Client& client, const ObjectName& name,
                         const std::function<bool(const Json&)>& wanted, const Patience& patience) {
  // However little time there is, the object is seen once.
  const Patience for_one_look{std::max<Duration>(patience.timeout, 30s), patience.stop};
  const auto deadline = patience.deadline();
  const auto place =
      poll_until({10ms, 500ms}, deadline, [&] { return locate(client, name, for_one_look.deadline()); });
  if (!place) throw Error{fmt::format("the server has no kind {} in {}", name.kind, name.api_version)};
  Observation observation;
  const auto look_at = [&](Json object) {
    observation.last = std::move(object);
    if (observation.last.is_object()) {  // the items of a list lack these
      set_at(observation.last, {"apiVersion"}, Json(name.api_version));
      set_at(observation.last, {"kind"}, Json(name.kind));
    }
    return observation.is_as_wanted = wanted(observation.last);
  };
  if (look_at(client.get(place->resource, place->namespace_name, name.name, for_one_look.deadline())
                  .value_or(nullptr))) {
    return observation;
  }
  try {
    kube::watch(client, *place, deadline, [&](const kube::WatchEvent& event) {
      const bool is_absent = event.objects.empty() || event.type == kube::WatchEvent::Type::deleted;
      return !look_at(is_absent ? nullptr : event.objects.front());
    });
  } catch (const TimedOut&) {  // NOLINT(bugprone-empty-catch): the observation says so
  }
  return observation;
}

std::string show_object(Json object) {
  erase_at(object, {"metadata", "managedFields"});
  const bool is_secret = text_at(object, {"kind"}) == "Secret" && text_at(object, {"apiVersion"}) == "v1";
  return document::to_yaml(is_secret ? apply::without_secret_values(std::move(object)) : object);
}

}  // namespace slipway::testkit
