#include <array>

#include "slipway/base/text/encoding.hpp"
#include "slipway/document/write/yaml_writer.hpp"
#include "slipway/kube/kubeconfig.hpp"

namespace slipway::kube {
namespace {

/// Without the members that say nothing.
JsonObject filled(const JsonObject& members) {
  JsonObject kept;
  for (const auto& [key, value] : members) {
    if (!value.is_null() && value != "" && value != false && value != JsonArray{} && value != JsonObject{}) {
      kept[key] = value;
    }
  }
  return kept;
}

Json exec_entry(const std::optional<ExecPlugin>& exec) {
  if (!exec) return nullptr;
  JsonArray variables;
  for (const auto& [name, value] : exec->environment) {
    variables.emplace_back(JsonObject{{"name", name}, {"value", value}});
  }
  const auto* mode =
      std::array{"Never", "IfAvailable", "Always"}.at(static_cast<std::size_t>(exec->interaction));
  return filled({{"apiVersion", exec->api_version},
                 {"command", exec->command},
                 {"args", to_json_array(exec->arguments)},
                 {"env", variables},
                 {"installHint", exec->install_hint},
                 {"provideClusterInfo", exec->provide_cluster_info},
                 {"interactiveMode", mode}});
}

JsonObject user_entry(const Connection& connection) {
  const auto& as = connection.impersonate;
  JsonObject extra;
  for (const auto& [key, values] : as.extra) extra[key] = to_json_array(values);
  return filled({{"client-certificate-data", to_base64(connection.certificate_pem)},
                 {"client-key-data", to_base64(connection.key_pem)},
                 {"token", connection.token},
                 {"tokenFile", connection.token_file},
                 {"username", connection.username},
                 {"password", connection.password},
                 {"exec", exec_entry(connection.exec)},
                 {"as", as.user},
                 {"as-uid", as.uid},
                 {"as-groups", to_json_array(as.groups)},
                 {"as-user-extra", extra}});
}

JsonObject cluster_entry(const Connection& connection) {
  JsonArray extensions;
  if (connection.exec && !connection.exec->cluster_config.empty()) {
    extensions.emplace_back(JsonObject{{"name", "client.authentication.k8s.io/exec"},
                                       {"extension", parse_json(connection.exec->cluster_config)}});
  }
  return filled({{"server", connection.server},
                 {"certificate-authority-data", to_base64(connection.ca_pem)},
                 {"insecure-skip-tls-verify", connection.insecure_skip_tls_verify},
                 {"tls-server-name", connection.tls_server_name},
                 {"proxy-url", connection.proxy_url},
                 {"disable-compression", connection.disable_compression},
                 {"extensions", extensions}});
}

}  // namespace

std::string format_kubeconfig(const Connection& connection, const std::string& context_name) {
  const auto list_of = [&](std::string_view kind, JsonObject entry) {
    JsonArray list;
    list.emplace_back(JsonObject{{"name", context_name}, {kind, std::move(entry)}});
    return list;
  };
  JsonObject context{{"cluster", context_name}, {"user", context_name}};
  if (connection.default_namespace != "default") context["namespace"] = connection.default_namespace;
  return document::to_yaml(JsonObject{{"apiVersion", "v1"},
                                      {"kind", "Config"},
                                      {"current-context", context_name},
                                      {"clusters", list_of("cluster", cluster_entry(connection))},
                                      {"users", list_of("user", user_entry(connection))},
                                      {"contexts", list_of("context", std::move(context))}});
}

}  // namespace slipway::kube
