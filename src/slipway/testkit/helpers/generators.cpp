#include "slipway/testkit/generators.hpp"

#include "slipway/base/error.hpp"
#include "slipway/kube/object.hpp"
#include "slipway/testkit/objects.hpp"

namespace slipway::testkit {
namespace {

JsonArray list_of(const Json& one) {
  return JsonArray(1, one);
}

Json labelled(const std::string& api_version, const std::string& kind, const std::string& name) {
  auto object = ObjectName{api_version, kind, name}.to_json();
  set_at(object, {"metadata", "labels", "app"}, Json(name));
  return object;
}

}  // namespace

Json make_container(const std::string& name, const std::string& image, int port) {
  return JsonObject{
      {"name", name}, {"image", image}, {"ports", list_of(JsonObject{{"containerPort", port}})}};
}

Json make_deployment(const Json& container) {
  const auto name = text_at(container, {"name"});
  auto deployment = labelled("apps/v1", "Deployment", name);
  set_at(deployment, {"spec", "selector", "matchLabels", "app"}, Json(name));
  set_at(deployment, {"spec", "template", "metadata", "labels", "app"}, Json(name));
  set_at(deployment, {"spec", "template", "spec", "containers"}, list_of(container));
  return deployment;
}

Json make_service(const Json& deployment, const std::string& type, const std::map<int, int>& ports) {
  JsonArray entries;
  for (const auto& container : items_at(deployment, {"spec", "template", "spec", "containers"})) {
    for (const auto& port : items_at(container, {"ports"})) {
      const auto number = static_cast<int>(integer_at(port, {"containerPort"}).value_or(0));
      JsonObject entry{{"name", "port-" + std::to_string(entries.size())},
                       {"port", ports.contains(number) ? ports.at(number) : number},
                       {"targetPort", number}};
      for (const auto* field : {"name", "protocol"}) {
        if (const auto* value = find_at(port, {field})) entry[field] = *value;
      }
      entries.emplace_back(std::move(entry));
    }
  }
  auto service = labelled("v1", "Service", kube::name_of(deployment));
  set_at(service, {"spec"},
         JsonObject{{"type", type},
                    {"selector", value_at(deployment, {"spec", "selector", "matchLabels"})},
                    {"ports", entries}});
  return service;
}

Json make_ingress(const Json& service, const std::string& path, const StringMap& annotations) {
  const auto ports = items_at(service, {"spec", "ports"});
  if (ports.empty()) throw Error{"the Service " + kube::name_of(service) + " has no port"};
  Json route = JsonObject{{"path", path}, {"pathType", "Prefix"}};
  set_at(route, {"backend", "service", "name"}, Json(kube::name_of(service)));
  set_at(route, {"backend", "service", "port", "number"}, value_at(ports.front(), {"port"}));
  Json rule;
  set_at(rule, {"http", "paths"}, list_of(route));
  auto ingress = labelled("networking.k8s.io/v1", "Ingress", kube::name_of(service));
  if (!annotations.empty()) set_at(ingress, {"metadata", "annotations"}, to_json_object(annotations));
  set_at(ingress, {"spec", "rules"}, list_of(rule));
  return ingress;
}

Json make_shell_job(const std::string& name, const std::string& image, const std::string& script,
                    std::vector<std::string> shell) {
  auto config_map = labelled("v1", "ConfigMap", name);
  set_at(config_map, {"data", "script"}, Json(script));

  shell.emplace_back("/job/script");
  const JsonObject container{
      {"name", "main"},
      {"image", image},
      {"command", to_json_array(shell)},
      {"volumeMounts", list_of(to_json_object({{"name", "job"}, {"mountPath", "/job"}}))}};
  auto job = labelled("batch/v1", "Job", name);
  set_at(job, {"spec", "backoffLimit"}, 0);
  set_at(job, {"spec", "template", "spec"},
         JsonObject{{"restartPolicy", "Never"},
                    {"containers", list_of(container)},
                    {"volumes",
                     list_of(JsonObject{{"name", "job"}, {"configMap", to_json_object({{"name", name}})}})}});
  return JsonObject{{"apiVersion", "v1"}, {"kind", "List"}, {"items", JsonArray{config_map, job}}};
}

}  // namespace slipway::testkit
