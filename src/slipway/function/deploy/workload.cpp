#include "slipway/function/deploy/workload.hpp"

#include <algorithm>

#include "slipway/function/deploy/objects.hpp"

namespace slipway::function {
namespace {

constexpr auto configuration_annotation = "slipway.dev/configuration";

std::string name_of(const Json& entry) {
  return text_at(entry, {"name"});
}

void append(Json& holder, std::string_view key, Json item) {
  set_default(holder, {key}, JsonArray{});
  find_at(holder, {key})->as_array().push_back(std::move(item));
}

/// What the cluster's platform asks for gives way to what others set, unless func.yaml states it too.
void merge_metadata_at(Merge& merge, Json& object, const Release& release, Json metadata,
                       const Merge::Place& place) {
  auto merged = value_at(object, {"metadata"});
  const auto give_way = [&](std::string_view key, const std::string& name) {
    const auto* live = find_at(merged, {key, name});
    if (live != nullptr && merge.is_set_by_others(place.below(key).below(name))) {
      set_at(metadata, {key, name}, *live);
    }
  };
  for (const auto& [name, value] : release.labels) {
    if (std::ranges::count(release.function.labels, name, &NamedValue::name) == 0) give_way("labels", name);
  }
  for (const auto& [name, value] : release.annotations) {
    if (!release.function.annotations.contains(name)) give_way("annotations", name);
  }
  for (const auto* key : {"labels", "annotations"}) merge.members(merged, metadata, key, place);
  set_at(object, {"metadata"}, merged);
}

/// The usual path gives way to one that others set.
void merge_probe(Merge& merge, Json& container, const Json& wanted, std::string_view probe,
                 const std::string& usual_path) {
  set_default(container, {probe}, value_at(wanted, {probe}));
  auto* request = find_at(container, {probe, "httpGet"});
  if (request == nullptr) return;
  auto stated = value_at(wanted, {probe, "httpGet"});
  if (text_at(stated, {"path"}) == usual_path) erase_at(stated, {"path"});
  merge.value(*request, stated, "path", container_place().below(probe).below("httpGet"));
  set_default(*request, {"path"}, Json(usual_path));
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
  if (std::ranges::count(items_at(container, {"env"}), "ADDRESS", name_of) == 0) {
    append(container, "env", JsonObject{{"name", "ADDRESS"}, {"value", "0.0.0.0"}});
  }
  merge.items(container, wanted, "envFrom", {}, container_place());
  merge.items(container, wanted, "volumeMounts", "mountPath", container_place());
  merge_resources(merge, container, wanted);
  const Function usual;
  merge_probe(merge, container, wanted, "livenessProbe", usual.liveness_path);
  merge_probe(merge, container, wanted, "readinessProbe", usual.readiness_path);
  for (const auto& member : members_at(wanted, {"securityContext"})) {
    set_default(container, {"securityContext", member.key()}, member.value());
  }
}

/// Where it is not known who wrote a mount, it goes with its volume.
void drop_mounts_without_volume(Json& container, const Json& spec) {
  auto* mounts = find_at(container, {"volumeMounts"});
  if (mounts == nullptr) return;
  const auto dropped = std::ranges::remove_if(mounts->as_array(), [&](const Json& mount) {
    return std::ranges::count(items_at(spec, {"volumes"}), name_of(mount), name_of) == 0;
  });
  mounts->as_array().erase(dropped.begin(), dropped.end());
}

/// One that func.yaml has dropped stays for the mounts that others made of it.
void keep_mounted_volumes(Json& spec, const Json& former_spec) {
  std::set<std::string> needed;
  for (const auto* key : {"containers", "initContainers"}) {
    for (const auto& container : items_at(spec, {key})) {
      for (const auto& mount : items_at(container, {"volumeMounts"})) needed.insert(name_of(mount));
    }
  }
  for (const auto& volume : items_at(spec, {"volumes"})) needed.erase(name_of(volume));
  for (const auto& volume : items_at(former_spec, {"volumes"})) {
    if (needed.contains(name_of(volume))) append(spec, "volumes", volume);
  }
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

void merge_metadata(Merge& merge, Json& object, const Release& release, const Json& metadata) {
  merge_metadata_at(merge, object, release, metadata, {"", {"f:metadata"}});
}

Json& merge_template(Merge& merge, Json& workload, const Release& release, Json metadata) {
  if (!release.configuration.empty()) {
    set_at(metadata, {"annotations", configuration_annotation}, Json(release.configuration));
  }
  if (items_at(workload, {"spec", "template", "spec", "containers"}).empty()) {
    set_at(workload, {"spec", "template", "spec", "containers"}, JsonArray(1));
  }
  auto& pod = *find_at(workload, {"spec", "template"});
  merge_metadata_at(merge, pod, release, metadata, {"pod", {"f:spec", "f:template", "f:metadata"}});

  const auto wanted = pod_spec_for(release);
  auto& spec = *find_at(pod, {"spec"});
  const auto former_spec = spec;
  merge.items(spec, wanted, "volumes", "name", pod_place());
  merge.items(spec, wanted, "imagePullSecrets", "name", pod_place());
  const auto account = text_at(spec, {"serviceAccountName"});
  merge.value(spec, wanted, "serviceAccountName", pod_place());
  // The server keeps a copy under this older name, and would bring the account back from it.
  if (account != text_at(spec, {"serviceAccountName"})) erase_at(spec, {"serviceAccount"});

  const auto container = [&]() -> Json& {
    return find_at(spec, {"containers"})->at(function_container_index(items_at(spec, {"containers"})));
  };
  merge_container(merge, container(), items_at(wanted, {"containers"}).front());
  if (!merge.has_record()) drop_mounts_without_volume(container(), spec);
  keep_mounted_volumes(spec, former_spec);
  return container();
}

}  // namespace slipway::function
