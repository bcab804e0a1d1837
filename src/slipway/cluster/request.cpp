#include "slipway/cluster/request.hpp"

#include "slipway/cluster/state/node_record.hpp"
#include "slipway/cluster/state/system.hpp"

namespace slipway::cluster {

Path Request::current_directory() {
  std::error_code deleted;
  return std::filesystem::current_path(deleted);
}

JsonObject Request::to_json() const {
  JsonArray nodes;
  for (const auto& each : options.nodes) nodes.emplace_back(node_options_to_json(each));
  JsonObject json{{"node", options.node},
                  {"kcp", options.kcp},
                  {"kubernetesVersion", options.kubernetes_version},
                  {"apiserverFlags", to_json_array(options.apiserver_args)},
                  {"featureGates", to_json_array(options.feature_gates)},
                  {"snapshot", options.snapshot},
                  {"controllerManagerFlags", to_json_array(options.controller_manager_args)},
                  {"schedulerFlags", to_json_array(options.scheduler_args)},
                  {"nodes", nodes},
                  {"mounts", mounts_to_json(options.mounts)},
                  {"ipFamily", static_cast<int>(options.ip_family)},
                  {"podRange", options.pod_range},
                  {"serviceRange", options.service_range},
                  {"network", options.network},
                  {"etcdFlags", to_json_array(options.etcd_args)},
                  {"api", api_endpoint_to_json(options.api)},
                  {"system", system_options_to_json(options.system)},
                  {"context", options.context},
                  {"name", name},
                  {"stored", is_stored},
                  {"workingDirectory", working_directory.string()}};
  if (options.controllers != Controllers::automatic) json["controllers"] = to_string(options.controllers);
  if (spare) json["spare"] = JsonObject{{"identity", spare->identity}, {"content", spare->content}};
  return json;
}

Request Request::from(const Fields& fields) {
  Request request{.options = {.node = fields.flag("node"),
                              .kcp = fields.flag("kcp"),
                              .kubernetes_version = fields.text("kubernetesVersion"),
                              .apiserver_args = fields.texts("apiserverFlags"),
                              .feature_gates = fields.texts("featureGates"),
                              .snapshot = fields.text("snapshot"),
                              .controller_manager_args = fields.texts("controllerManagerFlags"),
                              .scheduler_args = fields.texts("schedulerFlags"),
                              .etcd_args = fields.texts("etcdFlags"),
                              .mounts = mounts_in(fields),
                              .ip_family = static_cast<IpFamily>(
                                  fields.count("ipFamily", static_cast<int>(IpFamily::dual))),
                              .pod_range = fields.text("podRange"),
                              .service_range = fields.text("serviceRange"),
                              .network = fields.text("network"),
                              .api = api_endpoint_from(fields.object("api")),
                              .system = system_options_from(fields.object("system")),
                              .context = fields.text("context")},
                  .name = fields.text("name"),
                  .is_stored = fields.flag("stored"),
                  .working_directory = fields.text("workingDirectory")};
  for (const auto& each : fields.objects("nodes")) request.options.nodes.push_back(node_options_from(each));
  if (fields.has("controllers")) request.options.controllers = parse_controllers(fields.text("controllers"));
  if (fields.has("spare")) {
    request.spare = {fields.object("spare").text("identity"), fields.object("spare").text("content")};
  }
  return request;
}

}  // namespace slipway::cluster
