#include "slipway/cluster/node_access.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include "slipway/base/text.hpp"
#include "slipway/cluster/container_runtime.hpp"
#include "slipway/cluster/node_layout.hpp"
#include "slipway/kube/local_registry.hpp"
#include "slipway/net/sockets.hpp"
#include "slipway/oci/pull.hpp"
#include "slipway/oci/session.hpp"
#include "slipway/sandbox/namespaces.hpp"

namespace slipway::cluster {
namespace {

Path running_file(const Directory& directory) {
  return directory.node_directory() / "running.json";
}

Path routes_in(const Directory& directory) {
  return directory.node_configuration() / "hosts";
}

std::string with_plain_lookups(const Path& file) {
  const auto host_settings = path_exists(file) ? read_file(file) : "";
  std::string settings = "hosts: files dns\n";
  for (const auto line : split(host_settings, '\n')) {
    if (!trim(line).starts_with("hosts:")) settings.append(line).append("\n");
  }
  return settings;
}

}  // namespace

std::string registry_name(int port) {
  return fmt::format("localhost:{}", port);
}

NodeAccess::NodeAccess(Directory directory) : directory_{std::move(directory)} {
  if (!path_exists(running_file(directory_))) {
    throw Error{fmt::format("the cluster \"{}\" has no node", directory_.name()),
                "make one that has: slipway cluster create NAME --node"};
  }
  const auto running = parse_json(read_file(running_file(directory_)));
  init_ = static_cast<pid_t>(integer_at(running, {"pid"}).value_or(-1));
  registry_port_ = static_cast<int>(integer_at(running, {"registryPort"}).value_or(0));
}

NodeAccess NodeAccess::of(const NamedCluster& cluster) {
  NodeAccess node{Directory{cluster.directory()}};
  cluster.connection();
  return node;
}

NodeAccess NodeAccess::announce(Directory directory, pid_t init, int registry_port) {
  write_file(running_file(directory), to_json(JsonObject{{"pid", init}, {"registryPort", registry_port}}));
  write_file(directory.node_directory() / "resolv.conf",
             fmt::format("nameserver {}\nsearch default.svc.cluster.local svc.cluster.local "
                         "cluster.local\noptions ndots:5\n",
                         node_layout::address));
  write_file(directory.node_directory() / "nsswitch.conf", with_plain_lookups("/etc/nsswitch.conf"));

  NodeAccess node{std::move(directory)};
  // The routes of earlier starts include the registry's earlier names, which pods may still use.
  for (const auto& each : list_directory(routes_in(node.directory_))) node.route(each.filename());
  node.route(node.registry());
  return node;
}

void NodeAccess::route(const std::string& host) const {
  std::string routes;
  const auto add = [&](std::string_view path) {
    routes += fmt::format(
        "[host.\"http://127.0.0.1:{}/v2{}\"]\ncapabilities = [\"pull\", \"resolve\"]\noverride_path = true\n",
        registry_port_, path);
  };
  if (host != registry()) add("/" + kube::shelf_for_loaded_images(host));
  if (host.starts_with("localhost:")) add("");

  const auto file = routes_in(directory_) / host / "hosts.toml";
  make_private_directories(file.parent_path());
  for (const auto& each : {routes_in(directory_), file.parent_path()}) chmod(each.c_str(), 0755);
  // containerd reads it as another user.
  write_file(file, routes, 0644);
}

oci::Reference NodeAccess::place_of(const oci::Reference& name) const {
  auto place = name;
  place.registry = registry();
  if (name.registry != registry()) {
    place.repository = kube::shelf_for_loaded_images(name.registry) + "/" + name.repository;
  }
  return place;
}

oci::PushReport NodeAccess::load(const oci::Image& image, const oci::Reference& name,
                                 const Progress& progress, const Deadline& deadline) const {
  const net::SocketPath relay{runtime_relay_in(directory_.path())};
  const bool sees_inside = path_exists(fmt::format("/proc/{}/root", init_));
  const auto socket = sees_inside ? runtime_socket_of(init_).string() : relay.string();
  const auto place = place_of(name);
  route(name.registry);
  // By digest first, so that no tag moves to an image that containerd cannot unpack.
  auto report =
      oci::push(image, place.at(name.digest.empty() ? image.digest() : name.digest), progress, deadline);
  progress.status("unpacking " + name.to_string());
  pull_into_runtime(socket, name.at(report.digest).to_string(), deadline);
  if (name.tag.empty()) return report;

  oci::push(image, place, progress, deadline);
  pull_into_runtime(socket, name.name() + ":" + name.tag, deadline);
  return report;
}

std::optional<oci::Image> NodeAccess::find(const oci::Reference& name, const Deadline& deadline) const {
  try {
    return oci::pull(place_of(name), oci::Platform::host(), {}, deadline);
  } catch (const oci::RegistryError& error) {
    if (error.status() != 404) throw;
    return std::nullopt;
  }
}

void NodeAccess::put_on_network(Command& command) const {
  const auto files = directory_.node_directory();
  command.prepare = sandbox::visiting_network(init_, files / "resolv.conf", files / "nsswitch.conf");
}

}  // namespace slipway::cluster
