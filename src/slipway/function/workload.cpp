#include "slipway/function/workload.hpp"

#include <algorithm>

#include "slipway/function/objects.hpp"

namespace slipway::function {
namespace {

constexpr auto configuration_annotation = "slipway.dev/configuration";

void merge_metadata_at(Merge& merge, Json& object, const Json& metadata, const Merge::Place& place) {
  auto merged = value_at(object, {"metadata"});
  for (const auto* key : {"labels", "annotations"}) merge.members(merged, metadata, key, place);
  set_at(object, {"metadata"}, merged);
}

void merge_resources(Merge& merge, Json& container, const Json& wanted) {
  auto resources = value_at(container, {"resources"});
  for (const auto* key : {"requests", "limits"}) {
    merge.members(resources, value_at(wanted, {"resources"}), key, container_place().below("resources"));
  }
  if (!resources.is_null()) set_at(container, {"resources"}, resources);
}

void merge_container(Merge& merge, Json& container, const Json& wanted) {
  set_at(container, {"image"}, value_at(wanted, {"image"}));
  merge.items(container, wanted, "env", "name", container_place());
  merge.items(container, wanted, "envFrom", {}, container_place());
  merge.items(container, wanted, "volumeMounts", "mountPath", container_place());
  merge_resources(merge, container, wanted);
  for (const auto* probe : {"livenessProbe", "readinessProbe"}) {
    set_default(container, {probe}, value_at(wanted, {probe}));
    if (auto* request = find_at(container, {probe, "httpGet"})) {
      set_at(*request, {"path"}, value_at(wanted, {probe, "httpGet", "path"}));
    }
  }
  for (const auto& member : members_at(wanted, {"securityContext"})) {
    set_default(container, {"securityContext", member.key()}, member.value());
  }
}

/// Where it is not known who wrote a mount, it goes with its volume.
void drop_mounts_without_volume(Json& container, const Json& spec) {
  auto* mounts = find_at(container, {"volumeMounts"});
  if (mounts == nullptr) return;
  const auto name_of = [](const Json& each) { return text_at(each, {"name"}); };
  const auto dropped = std::ranges::remove_if(mounts->as_array(), [&](const Json& mount) {
    return std::ranges::count(items_at(spec, {"volumes"}), name_of(mount), name_of) == 0;
  });
  mounts->as_array().erase(dropped.begin(), dropped.end());
}

}  // namespace

Merge::Place pod_place() {
  return {"pod", {"f:spec", "f:template", "f:spec"}};
}

Merge::Place container_place() {
  auto fields = pod_place().below("containers").fields;
  fields.push_back("k:" + to_json(JsonObject{{"name", container_name}}));
  return {"container", fields};
}

void set_default(Json& object, JsonPath path, Json value) {
  if (find_at(object, path) == nullptr) set_at(object, path, std::move(value));
}

void merge_metadata(Merge& merge, Json& object, const Json& metadata) {
  merge_metadata_at(merge, object, metadata, {"", {"f:metadata"}});
}

Json& merge_template(Merge& merge, Json& workload, const Release& release, Json metadata) {
  if (!release.configuration.empty()) {
    set_at(metadata, {"annotations", configuration_annotation}, Json(release.configuration));
  }
  if (items_at(workload, {"spec", "template", "spec", "containers"}).empty()) {
    set_at(workload, {"spec", "template", "spec", "containers"}, JsonArray(1));
  }
  auto& pod = *find_at(workload, {"spec", "template"});
  merge_metadata_at(merge, pod, metadata, {"pod", {"f:spec", "f:template", "f:metadata"}});

  const auto wanted = pod_spec_for(release);
  auto& spec = *find_at(pod, {"spec"});
  merge.items(spec, wanted, "volumes", "name", pod_place());
  merge.items(spec, wanted, "imagePullSecrets", "name", pod_place());
  const auto account = text_at(spec, {"serviceAccountName"});
  merge.value(spec, wanted, "serviceAccountName", pod_place());
  // The server keeps a copy under this older name, and would bring the account back from it.
  if (account != text_at(spec, {"serviceAccountName"})) erase_at(spec, {"serviceAccount"});

  auto& containers = *find_at(spec, {"containers"});
  auto& container = containers.at(function_container_index(items_at(containers, {})));
  merge_container(merge, container, items_at(wanted, {"containers"}).front());
  drop_mounts_without_volume(container, spec);
  return container;
}

}  // namespace slipway::function
