#include "slipway/cluster/state/system.hpp"

#include <fmt/core.h>

#include "slipway/base/error.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/kube/syntax.hpp"
#include "slipway/net/socket/address.hpp"
#include "slipway/oci/reference.hpp"

namespace slipway::cluster {
namespace {

void check_mirror(const std::string& registry, const std::string& mirror) {
  if (!consists_of(registry, "abcdefghijklmnopqrstuvwxyz0123456789.-:") ||
      oci::Reference::parse(registry + "/a/b").registry != registry) {
    throw Error{fmt::format("\"{}\" is not a registry", registry),
                "write it like docker.io or localhost:5001"};
  }
  if (const auto url = net::Url::parse(mirror); is_on_host(url) && url.scheme != "http") {
    throw Error{
        fmt::format("a node reaches the mirror {} under another name, which its certificate lacks", mirror),
        "serve it by plain HTTP"};
  }
}

}  // namespace

void check_api_endpoint(const ApiEndpoint& api) {
  if (!api.address.empty()) net::IpAddress::of(api.address);
  if (api.port < 0 || api.port > UINT16_MAX)
    throw Error{fmt::format("{} is not a port", api.port), "give one from 1 to 65535"};
  for (const auto& name : api.names) {
    if (!net::IpAddress::parse(name) &&
        !kube::is_dns_subdomain(to_lower(name.starts_with("*.") ? name.substr(2) : name))) {
      throw Error{fmt::format("\"{}\" is neither a host's name nor an address", name)};
    }
  }
}

void check_system_options(const SystemOptions& system) {
  const std::vector<std::string> settings{
      "configSyncPeriod",   "enableProfiling", "featureGates",      "logging",
      "metricsBindAddress", "nftables",        "nodePortAddresses", "showHiddenMetricsForVersion"};
  for (const auto& member : system.kube_proxy) {
    const std::string key = member.key();
    if (std::ranges::count(settings, key) == 0)
      throw Error{fmt::format("kube-proxy's {} cannot be set", key), "these can: " + join(settings, ", ")};
  }
  for (const auto& [registry, mirrors] : system.registry_mirrors) {
    for (const auto& mirror : mirrors) check_mirror(registry, mirror);
  }
  for (const auto& domain : system.dns_search) {
    if (!kube::is_dns_subdomain(to_lower(domain))) throw Error{fmt::format("\"{}\" is not a domain", domain)};
  }
}

bool is_on_host(const net::Url& mirror) {
  return net::is_loopback(mirror.host);
}

JsonObject api_endpoint_to_json(const ApiEndpoint& api) {
  return {{"address", api.address}, {"port", api.port}, {"names", to_json_array(api.names)}};
}

ApiEndpoint api_endpoint_from(const Fields& fields) {
  return {fields.text("address"), fields.port("port"), fields.texts("names")};
}

JsonObject system_options_to_json(const SystemOptions& system) {
  JsonObject mirrors;
  for (const auto& [registry, urls] : system.registry_mirrors) mirrors[registry] = to_json_array(urls);
  return {{"kubeProxy", system.kube_proxy},
          {"registryMirrors", mirrors},
          {"dnsSearch", to_json_array(system.dns_search)},
          {"serverPods", system.server_pods},
          {"lateBinding", system.late_binding}};
}

SystemOptions system_options_from(const Fields& fields) {
  fields.object("kubeProxy");
  SystemOptions system{fields.value("kubeProxy").get_object(),
                       {},
                       fields.texts("dnsSearch"),
                       fields.flag("serverPods"),
                       fields.flag("lateBinding")};
  const auto mirrors = fields.object("registryMirrors");
  for (const auto& registry : mirrors.keys()) system.registry_mirrors[registry] = mirrors.texts(registry);
  return system;
}

}  // namespace slipway::cluster
