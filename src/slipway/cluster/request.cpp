#include "slipway/cluster/request.hpp"

namespace slipway::cluster {

Path Request::current_directory() {
  std::error_code deleted;
  return std::filesystem::current_path(deleted);
}

JsonObject Request::to_json() const {
  JsonObject json{{"node", options.node},
                  {"kcp", options.kcp},
                  {"kubernetesVersion", options.kubernetes_version},
                  {"apiserverFlags", to_json_array(options.apiserver_args)},
                  {"featureGates", to_json_array(options.feature_gates)},
                  {"snapshot", options.snapshot},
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
                              .snapshot = fields.text("snapshot")},
                  .name = fields.text("name"),
                  .is_stored = fields.flag("stored"),
                  .working_directory = fields.text("workingDirectory")};
  if (fields.has("controllers")) request.options.controllers = parse_controllers(fields.text("controllers"));
  if (fields.has("spare")) {
    request.spare = {fields.object("spare").text("identity"), fields.object("spare").text("content")};
  }
  return request;
}

}  // namespace slipway::cluster
