#include "slipway/function/project/schema.hpp"

#include <algorithm>

namespace slipway::function {
namespace {

using Type = Field::Type;

Field record(std::string_view key, std::vector<Field> members) {
  return {key, Type::record, std::move(members)};
}

Field list(std::string_view key, std::vector<Field> members) {
  return {key, Type::record_list, std::move(members)};
}

Field build_section() {
  return record("build", {record("git", {{"url"}, {"revision"}, {"contextDir"}}),
                          {"builderImages", Type::scalar_map},
                          {"buildpacks", Type::scalar_list},
                          {"builder"},
                          list("buildEnvs", {{"name"}, {"value"}}),
                          {"pvcSize"},
                          {"remoteStorageClass"},
                          {"baseImage"},
                          list("volumes", {{"hostPath"}, {"path"}})});
}

Field run_section() {
  return record("run", {list("volumes", {{"secret"},
                                         {"configMap"},
                                         record("persistentVolumeClaim", {{"claimName"}, {"readOnly"}}),
                                         record("emptyDir", {{"medium"}, {"sizeLimit"}}),
                                         {"path"}}),
                        list("envs", {{"name"}, {"value"}}),
                        {"startTimeout"},
                        record("kafka", {{"brokers"}, {"topic"}, {"consumerGroup"}})});
}

Field deploy_section() {
  const auto scale = record("scale", {{"min"}, {"max"}, {"metric"}, {"target"}, {"utilization"}});
  const auto resources = record("resources", {record("requests", {{"cpu"}, {"memory"}}),
                                              record("limits", {{"cpu"}, {"memory"}, {"concurrency"}})});
  return record("deploy", {{"namespace"},
                           {"image"},
                           {"annotations", Type::scalar_map},
                           record("options", {scale, resources}),
                           list("labels", {{"key"}, {"value"}}),
                           record("healthEndpoints", {{"liveness"}, {"readiness"}}),
                           {"serviceAccountName"},
                           {"imagePullSecret"},
                           {"deployer"},
                           list("subscriptions", {{"source"}, {"filters", Type::scalar_map}}),
                           {"managementDisabled"}});
}

}  // namespace

const Field* Field::member(std::string_view name) const {
  const auto found = std::ranges::find(members, name, &Field::key);
  return found == members.end() ? nullptr : &*found;
}

const Field& func_yaml_schema() {
  static const auto schema = record("", {{"specVersion"},
                                         {"name"},
                                         {"domain"},
                                         {"runtime"},
                                         {"registry"},
                                         {"registryInsecure"},
                                         {"image"},
                                         {"namespace"},
                                         {"deployer"},
                                         {"created"},
                                         {"invoke"},
                                         build_section(),
                                         run_section(),
                                         deploy_section()});
  return schema;
}

Json in_usual_order(const Json& value, const Field& field) {
  if (value.is_array()) {
    JsonArray elements;
    for (const auto& element : value.get_array()) elements.push_back(in_usual_order(element, field));
    return elements;
  }
  if (!value.is_object()) return value;
  JsonObject ordered;
  for (const auto& member : field.members) {
    if (const auto* found = find_at(value, {member.key})) {
      ordered[member.key] = in_usual_order(*found, member);
    }
  }
  ordered.insert(value.get_object().begin(), value.get_object().end());
  return ordered;
}

}  // namespace slipway::function
