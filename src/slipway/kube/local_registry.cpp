#include "slipway/kube/local_registry.hpp"

#include <algorithm>

#include "slipway/base/crypto/digest.hpp"
#include "slipway/document/read/document.hpp"
#include "slipway/document/write/yaml_writer.hpp"

namespace slipway::kube {
namespace {

constexpr auto namespace_name = "kube-public";
constexpr auto name = "local-registry-hosting";
constexpr auto key = "localRegistryHosting.v1";
constexpr auto owner_label = "app.kubernetes.io/managed-by";

}  // namespace

std::optional<LocalRegistry> find_local_registry(Client& client, const Deadline& deadline) {
  const auto response = client.send({.path = builtin::config_maps().path(namespace_name, name)}, deadline);
  if (response.status == 404 || response.status == 403) return std::nullopt;
  const auto config_map = body_of(response);
  for (const auto& hosting : document::read_values(text_at(config_map, {"data", key}), name)) {
    if (auto host = text_at(hosting, {"host"}); !host.empty()) {
      return LocalRegistry{std::move(host),
                           text_at(config_map, {"metadata", "labels", owner_label}) == "slipway"};
    }
  }
  return std::nullopt;
}

std::string shelf_for_loaded_images(std::string registry) {
  if (registry.starts_with('[')) return "loaded/" + sha256_hex(registry);
  std::ranges::replace(registry, ':', '_');  // a host's name has no "_", and a repository's can have no ":"
  return "loaded/" + registry;
}

Json announce_own_registry(const std::string& host) {
  const JsonObject hosting{{"host", host}, {"hostFromContainerRuntime", host}};
  return JsonObject{{"metadata", JsonObject{{"namespace", namespace_name},
                                            {"name", name},
                                            {"labels", JsonObject{{owner_label, "slipway"}}}}},
                    {"data", JsonObject{{key, document::to_yaml(hosting)}}}};
}

}  // namespace slipway::kube
