#include "slipway/kube/config/kubeconfig_entries.hpp"

#include <fmt/core.h>

#include "slipway/base/text/encoding.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/base/text/unicode.hpp"
#include "slipway/net/http/url.hpp"

namespace slipway::kube {
namespace {

using document::error_at;
using document::Node;

[[noreturn]] void fail_type(const Node& node, std::string_view key, std::string_view expected) {
  throw error_at(node.location(),
                 fmt::format("{} must be {}, not {}", key, expected, describe_type(node.value())));
}

bool flag_of(const Node& parent, std::string_view key) {
  const auto node = parent[key];
  if (!node.value().is_bool() && !node.value().is_null()) fail_type(node, key, "true or false");
  return flag_at(node.value(), {});
}

std::vector<std::string> strings_of(const Node& parent, std::string_view key) {
  const auto node = parent[key];
  if (!node.value().is_array() && !node.value().is_null()) fail_type(node, key, "a list");
  for (const auto& element : node.elements()) {
    if (!element.value().is_string()) fail_type(element, fmt::format("each of {}", key), "a string");
  }
  return strings_at(node.value(), {});
}

void forbid_both(const Node& parent, std::string_view first, std::string_view second) {
  const auto is_set = [&](std::string_view key) {
    const auto& value = parent[key].value();
    return !value.is_null() && value != "" && value != false;
  };
  if (is_set(first) && is_set(second)) {
    throw error_at(parent[second].location(), fmt::format("{} and {} are both set", first, second),
                   "keep one of them");
  }
}

/// What is given either as a file, under `key`, or in base64, under `key`-data.
std::string pem_of(const Node& parent, const std::string& key, const Path& directory) {
  const auto data_key = key + "-data";
  forbid_both(parent, key, data_key);
  if (const auto file = text_of(parent, key); !file.empty()) {
    try {
      return decode_text(read_file(directory / file));
    } catch (const Error& error) {
      throw error_at(parent[key].location(), error.message());
    }
  }
  auto pem = from_base64(text_of(parent, data_key));
  if (!pem) throw error_at(parent[data_key].location(), fmt::format("{} is not base64", data_key));
  return std::move(*pem);
}

ExecPlugin::Interaction interaction_of(const Node& exec, bool required) {
  using enum ExecPlugin::Interaction;
  const auto mode = text_of(exec, "interactiveMode");
  if (mode == "Never") return never;
  if (mode == "Always") return always;
  if (mode == "IfAvailable" || (mode.empty() && !required)) return if_available;
  throw error_at(exec["interactiveMode"].location(),
                 "exec needs an interactiveMode of Never, IfAvailable or Always");
}

ExecPlugin read_exec(const Node& exec, const Path& directory) {
  ExecPlugin plugin{.api_version = text_of(exec, "apiVersion"),
                    .command = text_of(exec, "command"),
                    .arguments = strings_of(exec, "args"),
                    .install_hint = text_of(exec, "installHint"),
                    .provide_cluster_info = flag_of(exec, "provideClusterInfo")};
  if (!is_one_of(plugin.api_version,
                 {"client.authentication.k8s.io/v1", "client.authentication.k8s.io/v1beta1"})) {
    throw error_at(exec["apiVersion"].location(),
                   "exec needs the apiVersion client.authentication.k8s.io/v1 or v1beta1");
  }
  if (plugin.command.empty()) throw error_at(exec.location(), "exec has no command");
  if (contains(plugin.command, "/")) plugin.command = directory / plugin.command;
  plugin.interaction = interaction_of(exec, plugin.api_version.ends_with("/v1"));
  for (const auto& variable : exec["env"].elements()) {
    plugin.environment[text_of(variable, "name")] = text_of(variable, "value");
  }
  return plugin;
}

Impersonation read_impersonation(const Node& user) {
  Impersonation as{
      .user = text_of(user, "as"), .uid = text_of(user, "as-uid"), .groups = strings_of(user, "as-groups")};
  for (const auto& member : members_at(user.value(), {"as-user-extra"})) {
    as.extra[member.key()] = strings_of(user["as-user-extra"], member.key());
  }
  if (as.user.empty() && (!as.uid.empty() || !as.groups.empty() || !as.extra.empty())) {
    throw error_at(user.location(),
                   "as-uid, as-groups and as-user-extra need \"as\", the user to impersonate");
  }
  return as;
}

/// Of the legacy providers only an OIDC token that is already there can be used; it is not refreshed.
std::string token_of_provider(const Node& provider) {
  auto token = text_of(provider["config"], "id-token");
  if (text_of(provider, "name") == "oidc" && !token.empty()) return token;
  throw error_at(provider.location(),
                 fmt::format("the auth-provider \"{}\" is not supported", text_of(provider, "name")),
                 "replace it with the provider's exec plugin");
}

}  // namespace

std::string text_of(const Node& parent, std::string_view key) {
  const auto node = parent[key];
  if (!node.value().is_string() && !node.value().is_null()) fail_type(node, key, "a string");
  return text_at(node.value(), {});
}

void read_cluster_entry(const Node& cluster, const Path& directory, Connection& connection) {
  forbid_both(cluster, "certificate-authority", "insecure-skip-tls-verify");
  forbid_both(cluster, "certificate-authority-data", "insecure-skip-tls-verify");
  connection.server = text_of(cluster, "server");
  connection.ca_pem = pem_of(cluster, "certificate-authority", directory);
  connection.insecure_skip_tls_verify = flag_of(cluster, "insecure-skip-tls-verify");
  connection.tls_server_name = text_of(cluster, "tls-server-name");
  connection.proxy_url = text_of(cluster, "proxy-url");
  connection.disable_compression = flag_of(cluster, "disable-compression");

  if (connection.server.empty()) throw error_at(cluster.location(), "this cluster has no server");
  if (contains(connection.server, "://") && !net::is_http_url(connection.server)) {
    throw error_at(cluster["server"].location(), "server must be an https or http URL");
  }
  const auto& proxy = connection.proxy_url;
  if (!proxy.empty() && !net::is_http_url(proxy) && !proxy.starts_with("socks5://")) {
    throw error_at(cluster["proxy-url"].location(), "proxy-url must be an http, https or socks5 URL");
  }
}

void read_user_entry(const Node& user, const Path& directory, Connection& connection) {
  forbid_both(user, "token", "username");
  forbid_both(user, "token", "password");
  forbid_both(user, "auth-provider", "exec");
  connection.certificate_pem = pem_of(user, "client-certificate", directory);
  connection.key_pem = pem_of(user, "client-key", directory);
  if (!connection.certificate_pem.empty() && connection.key_pem.empty()) {
    throw error_at(user.location(), "this user has a client certificate but no client-key");
  }
  connection.token = text_of(user, "token");
  if (const auto file = text_of(user, "tokenFile"); !file.empty()) connection.token_file = directory / file;
  connection.username = text_of(user, "username");
  connection.password = text_of(user, "password");
  connection.impersonate = read_impersonation(user);
  if (!user["exec"].value().is_null()) connection.exec = read_exec(user["exec"], directory);
  if (!user["auth-provider"].value().is_null()) connection.token = token_of_provider(user["auth-provider"]);
}

std::string exec_config_of(const Node& cluster) {
  for (const auto& entry : items_at(cluster.value(), {"extensions"})) {
    if (text_at(entry, {"name"}) == "client.authentication.k8s.io/exec") {
      return to_json(value_at(entry, {"extension"}));
    }
  }
  return {};
}

}  // namespace slipway::kube
