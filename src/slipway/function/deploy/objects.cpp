#include "slipway/function/deploy/objects.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "slipway/base/crypto/digest.hpp"
#include "slipway/function/project/placeholder.hpp"
#include "slipway/kube/object.hpp"
#include "slipway/kube/object_ref.hpp"
#include "slipway/kube/syntax.hpp"

namespace slipway::function {
namespace {

constexpr auto built_variable = "BUILT";

std::string label_value(const NamedValue& label) {
  const auto placeholder = Placeholder::parse(label.value);
  if (!placeholder) return label.value;
  const char* value = std::getenv(placeholder->name.c_str());
  if (value == nullptr || kube::is_label_value(value)) return value == nullptr ? "" : value;
  throw Error{
      fmt::format("the label {} cannot have the value of {}, \"{}\"", label.name, placeholder->name, value),
      R"(a label's value has up to 63 letters, digits and inner "-", "_" and ".")"};
}

void add_variables(const Release& release, Json& container) {
  JsonArray named(1, JsonObject{{"name", built_variable}, {"value", release.built}});
  JsonArray whole;
  for (const auto& variable : release.function.variables) {
    if (const auto value = local_value(variable)) {
      named.emplace_back(JsonObject{{"name", variable.name}, {"value", *value}});
      continue;
    }
    const auto source = Placeholder::parse(variable.value).value();
    const std::string kind = source.kind == Placeholder::Kind::secret ? "secret" : "configMap";
    if (source.key.empty()) {
      whole.emplace_back(JsonObject{{kind + "Ref", JsonObject{{"name", source.name}}}});
    } else {
      named.emplace_back(JsonObject{
          {"name", variable.name},
          {"valueFrom",
           JsonObject{{kind + "KeyRef", JsonObject{{"name", source.name}, {"key", source.key}}}}}});
    }
  }
  set_at(container, {"env"}, named);
  if (!whole.empty()) set_at(container, {"envFrom"}, whole);
}

/// An object's name may have dots, and be longer than a volume's.
std::string volume_name(const std::string& prefix, const std::string& source) {
  return kube::is_dns_label(prefix + source) ? prefix + source : prefix + sha256_hex(source).substr(0, 7);
}

JsonObject to_pod_volume(const Volume& volume, bool read_only) {
  const auto& source = volume.source;
  JsonObject details;
  switch (volume.kind) {
    case Volume::Kind::secret:
      return {{"name", volume_name("secret-", source)}, {"secret", JsonObject{{"secretName", source}}}};
    case Volume::Kind::config_map:
      return {{"name", volume_name("config-map-", source)}, {"configMap", JsonObject{{"name", source}}}};
    case Volume::Kind::claim:
      details["claimName"] = source;
      if (read_only) details["readOnly"] = true;
      return {{"name", volume_name("pvc-", source)}, {"persistentVolumeClaim", details}};
    case Volume::Kind::empty_directory: break;
  }
  if (!volume.medium.empty()) details["medium"] = volume.medium;
  if (!volume.size_limit.empty()) details["sizeLimit"] = volume.size_limit;
  return {{"name", "empty-dir-" + sha256_hex(volume.path).substr(0, 7)}, {"emptyDir", details}};
}

void add_volumes(const Function& function, Json& container, Json& spec) {
  JsonArray volumes;
  JsonArray mounts;
  for (const auto& volume : function.volumes) {
    const bool is_written = std::ranges::any_of(function.volumes, [&](const Volume& other) {
      return other.kind == volume.kind && other.source == volume.source && !other.read_only;
    });
    const Json pod_volume = to_pod_volume(volume, !is_written);
    if (std::ranges::count(volumes, pod_volume) == 0) volumes.push_back(pod_volume);
    JsonObject mount{{"name", text_at(pod_volume, {"name"})}, {"mountPath", volume.path}};
    if (volume.read_only && is_written) mount["readOnly"] = true;
    mounts.emplace_back(mount);
  }
  if (volumes.empty()) return;
  set_at(container, {"volumeMounts"}, mounts);
  set_at(spec, {"volumes"}, volumes);
}

JsonObject probe(const std::string& path) {
  return {{"httpGet", JsonObject{{"path", path}, {"port", container_port}}}};
}

const Json& built_variable_of(const Json& container) {
  static const Json none;
  const auto variables = items_at(container, {"env"});
  const auto found = std::ranges::find(variables, built_variable,
                                       [](const Json& variable) { return text_at(variable, {"name"}); });
  return found == variables.end() ? none : *found;
}

FunctionRef ref_of(const Json& object) {
  return {kube::name_of(object), kube::namespace_of(object)};
}

}  // namespace

bool is_a_function(const Json& object) {
  const auto labels = string_map_at(object, {"metadata", "labels"});
  return labels.contains(name_label) || labels.contains(function_label) ||
         labels.contains("function.knative.dev");
}

std::string deployer_of(const Json& object) {
  return text_at(object, {"metadata", "annotations", deployer_annotation});
}

bool is_cluster_local(const StringMap& labels) {
  return labels.contains(visibility_label) && labels.at(visibility_label) == cluster_local;
}

Error not_ours(const kube::Resource& resource, const Json& object) {
  const auto title =
      kube::ObjectRef{resource.group, resource.kind, kube::namespace_of(object), kube::name_of(object)}
          .describe();
  return Error{title + " exists and is not this function's, so it stays as it is",
               "give the function another name or namespace, or delete that object"};
}

Json named_object(const kube::Resource& resource, const FunctionRef& ref) {
  return JsonObject{{"apiVersion", resource.api_version()},
                    {"kind", resource.kind},
                    {"metadata", JsonObject{{"name", ref.name}, {"namespace", ref.namespace_name}}}};
}

Json owner_reference(const kube::Resource& resource, const Json& owner) {
  return JsonObject{{"apiVersion", resource.api_version()},
                    {"kind", resource.kind},
                    {"name", kube::name_of(owner)},
                    {"uid", kube::uid_of(owner)}};
}

Json metadata_for(const Release& release, std::string_view deployer) {
  const auto& function = release.function;
  auto labels = release.labels;
  for (const auto& label : function.labels) labels[label.name] = label_value(label);
  labels[function_label] = "true";
  labels[name_label] = function.name;
  labels[runtime_label] = function.runtime;
  if (!function.domain.empty()) labels["func.domain"] = function.domain;

  auto annotations = function.annotations;
  annotations.insert(release.annotations.begin(), release.annotations.end());
  annotations[deployer_annotation] = deployer;
  return JsonObject{{"labels", to_json_object(labels)}, {"annotations", to_json_object(annotations)}};
}

Json pod_spec_for(const Release& release) {
  static const auto security = parse_json(
      R"({"runAsNonRoot": true, "allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]}, "seccompProfile": {"type": "RuntimeDefault"}})");
  const auto& function = release.function;
  Json container = JsonObject{{"image", release.image},
                              {"livenessProbe", probe(function.liveness_path)},
                              {"readinessProbe", probe(function.readiness_path)},
                              {"securityContext", security}};
  if (!function.requests.empty()) {
    set_at(container, {"resources", "requests"}, to_json_object(function.requests));
  }
  if (!function.limits.empty()) set_at(container, {"resources", "limits"}, to_json_object(function.limits));
  add_variables(release, container);

  Json spec;
  add_volumes(function, container, spec);
  set_at(spec, {"containers"}, JsonArray(1, container));
  if (!function.service_account.empty()) set_at(spec, {"serviceAccountName"}, Json(function.service_account));
  if (!function.image_pull_secret.empty()) {
    set_at(spec, {"imagePullSecrets"}, JsonArray(1, JsonObject{{"name", function.image_pull_secret}}));
  }
  return spec;
}

std::size_t function_container_index(std::span<const Json> containers) {
  const auto found = std::ranges::find_if(containers, [](const Json& container) {
    return text_at(container, {"name"}) == container_name || !built_variable_of(container).is_null();
  });
  return found == containers.end() ? 0 : static_cast<std::size_t>(found - containers.begin());
}

Description describe_workload(const Json& workload) {
  Description description{.ref = ref_of(workload),
                          .generation = integer_at(workload, {"metadata", "generation"}).value_or(0),
                          .labels = string_map_at(workload, {"metadata", "labels"})};
  const auto containers = items_at(workload, {"spec", "template", "spec", "containers"});
  if (containers.empty()) return description;
  const auto& container = containers[function_container_index(containers)];
  description.image = text_at(container, {"image"});
  description.built = text_at(built_variable_of(container), {"value"});
  return description;
}

Summary summarize_workload(const Json& workload) {
  return {.ref = ref_of(workload), .runtime = text_at(workload, {"metadata", "labels", runtime_label})};
}

std::string status_of(const Json& object, std::string_view condition) {
  const auto status = kube::condition_of(object, condition).status;
  return status.empty() ? "Unknown" : status;
}

std::string lack_of_readiness(const Json& object) {
  const auto ready = kube::condition_of(object, "Ready");
  if (!ready.exists()) return "no controller has taken it up";
  return ready.is_true() ? "" : ready.describe();
}

bool is_owned_by(const Json& object, std::string_view kind, std::string_view name) {
  return std::ranges::any_of(items_at(object, {"metadata", "ownerReferences"}), [&](const Json& owner) {
    return text_at(owner, {"kind"}) == kind && text_at(owner, {"name"}) == name;
  });
}

Json controller_reference(const kube::Resource& resource, const Json& owner) {
  auto reference = owner_reference(resource, owner);
  set_at(reference, {"controller"}, true);
  return reference;
}

std::string service_url(const FunctionRef& ref) {
  return fmt::format("http://{}.{}.svc", ref.name, ref.namespace_name);
}

}  // namespace slipway::function
