#include "slipway/cluster/node/images/routes.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include "slipway/base/error.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/cluster/node/images/registry_storage.hpp"
#include "slipway/cluster/state/network.hpp"
#include "slipway/cluster/state/system.hpp"
#include "slipway/document/fields.hpp"
#include "slipway/kube/local_registry.hpp"

namespace slipway::cluster {

namespace {

/// A URL's path takes the place of "/v2".
std::string entry_for_mirror(net::Url mirror) {
  if (is_on_host(mirror)) mirror.host = address_of(HubAddress::registry).to_string();
  return fmt::format("[host.{}]\ncapabilities = [\"pull\", \"resolve\"]\noverride_path = {}\n",
                     slipway::to_json(Json(mirror.to_string())), mirror.target.size() > 1);
}

}  // namespace

std::string registry_name(int port) {
  return fmt::format("localhost:{}", port);
}

ImageRoutes ImageRoutes::from_json(const Directory& directory, const Json& json) {
  ImageRoutes routes{directory.image_routes()};
  if (!json.is_null()) routes.port_ = Fields{json}.port("registryPort");
  if (find_at(json, {"registryNames"}) != nullptr) {
    for (auto& name : Fields{json}.texts("registryNames")) routes.own_names_.insert(std::move(name));
    routes.system_ = system_options_from(Fields{json}.object("system"));
    return routes;
  }

  // Release 0.1 stored only the port. A route that no load has made is one of the registry's earlier names.
  if (routes.port_ != 0) routes.own_names_.insert(routes.registry());
  for (const auto& host : routes.hosts()) {
    const auto shelf =
        storage_in(directory.hub().root()) / repository_path(kube::shelf_for_loaded_images(host));
    if (host.starts_with("localhost:") && !path_exists(shelf)) routes.own_names_.insert(host);
  }
  return routes;
}

JsonObject ImageRoutes::to_json() const {
  return {{"registryPort", port_},
          {"registryNames", JsonArray(own_names_.begin(), own_names_.end())},
          {"system", system_options_to_json(system_)}};
}

ImageRoutes ImageRoutes::for_start_of(const DataPlaneRecord& plane) const {
  auto routes = *this;
  routes.port_ = plane.registry_port;
  routes.system_ = plane.system;
  routes.own_names_.insert(routes.registry());
  return routes;
}

std::vector<std::string> ImageRoutes::hosts() const {
  std::vector<std::string> names;
  for (const auto& each : list_directory(directory_)) names.push_back(each.filename());
  return names;
}

std::string ImageRoutes::canonical_host(const std::string& host) const {
  auto lower = to_lower(host);
  if (own_names_.contains(lower)) return registry();
  return lower == "index.docker.io" ? "docker.io" : std::move(lower);
}

std::string ImageRoutes::repository_of(const oci::Reference& name) const {
  if (own_names_.contains(name.registry)) return name.repository;
  return kube::shelf_for_loaded_images(name.registry) + "/" + name.repository;
}

oci::Reference ImageRoutes::name_of(const std::string& repository) const {
  for (const auto& route : hosts()) {
    const auto host = canonical_host(route);
    const auto shelf = kube::shelf_for_loaded_images(host) + "/";
    if (host != registry() && repository.starts_with(shelf)) return {host, repository.substr(shelf.size())};
  }
  return {registry(), repository};
}

std::optional<oci::Reference> ImageRoutes::canonical(std::string_view text) const try {
  const auto name = oci::Reference::parse(text);
  return oci::Reference{canonical_host(name.registry), name.repository, name.tag, name.digest};
} catch (const Error&) {
  return std::nullopt;
}

std::vector<oci::Reference> ImageRoutes::open_to(const oci::Reference& name) const {
  write(name.registry);
  std::vector<oci::Reference> aliases;
  const auto spelt = cut(name.spelling, "/");
  if (spelt.found) write(std::string{spelt.before});
  if (spelt.found && spelt.after != name.repository) {
    aliases.push_back({std::string{spelt.before}, std::string{spelt.after}});
  }
  std::ranges::move(aliases_of(name), std::back_inserter(aliases));
  return aliases;
}

std::vector<oci::Reference> ImageRoutes::aliases_of(const oci::Reference& name) const {
  std::vector<oci::Reference> aliases;
  for (const auto& host : hosts()) {
    if (canonical_host(host) == canonical_host(name.registry)) aliases.push_back({host, name.repository});
  }
  return aliases;
}

void ImageRoutes::write_all() const {
  write(registry());
  for (const auto& host : hosts()) write(host);
  for (const auto& mirrored : system_.registry_mirrors) write(mirrored.first);
}

void ImageRoutes::write(const std::string& host) const {
  std::string mirrors;
  const auto add = [&](std::string_view path) {
    mirrors += fmt::format(
        "[host.\"http://{}:{}/v2{}\"]\ncapabilities = [\"pull\", \"resolve\"]\noverride_path = true\n",
        address_of(HubAddress::registry).to_string(), port_, path);
  };
  const auto meant = canonical_host(host);
  const auto path = meant == registry() ? "" : "/" + kube::shelf_for_loaded_images(meant);
  add(path);
  // containerd adds this itself only to a name in lower case.
  if (meant == "docker.io" && host != meant) add(path + "/library");
  if (const auto more = system_.registry_mirrors.find(meant); more != system_.registry_mirrors.end()) {
    for (const auto& each : more->second) mirrors += entry_for_mirror(net::Url::parse(each));
  }

  const auto file = directory_ / host / "hosts.toml";
  make_private_directories(file.parent_path());
  for (const auto& each : {directory_, file.parent_path()}) chmod(each.c_str(), 0755);
  // containerd reads it as another user.
  write_file(file, mirrors, 0644);
}

}  // namespace slipway::cluster
