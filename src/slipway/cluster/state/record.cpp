#include "slipway/cluster/state/record.hpp"

#include <fmt/core.h>

#include "slipway/base/error.hpp"
#include "slipway/cluster/state/system.hpp"
#include "slipway/document/fields.hpp"

namespace slipway::cluster {
namespace {

constexpr int record_format = 2;

void read_format_1(const Fields& fields, Record& record) {
  if (!fields.has("node")) return;
  auto& plane = record.data_plane.emplace(DataPlaneRecord::with_one_node());
  plane.id_map = fields.object("node").text("idMap");
  plane.registry_port = fields.object("node").port("registryPort");
}

void read_format_2(const Fields& fields, Record& record) {
  record.peer_network = fields.text("network");
  record.controller_manager_args = fields.texts("controllerManagerFlags");
  record.scheduler_args = fields.texts("schedulerFlags");
  record.etcd_args = fields.texts("etcdFlags");
  record.context = fields.text("context");
  if (!fields.has("dataPlane")) return;
  const auto plane = fields.object("dataPlane");
  record.data_plane = {Network::from(plane),
                       nodes_in(plane),
                       mounts_in(plane),
                       plane.text("idMap"),
                       plane.port("registryPort"),
                       api_endpoint_from(plane.object("api")),
                       system_options_from(plane.object("system"))};
}

Record record_in(const Fields& fields) {
  const bool is_first_format = fields.count("formatVersion") == 1;
  if (!is_first_format) fields.require_format(record_format);
  const auto programs = fields.object("components");
  Record record{.name = fields.text("name"),
                .provider = programs.has("kcp") ? ApiProvider::kcp : ApiProvider::kubernetes,
                .controllers = parse_controllers(fields.text("controllers")),
                .apiserver_args = fields.texts("apiserverFlags"),
                .feature_gates = fields.text("featureGates"),
                .service_range = fields.text("serviceRange"),
                .port = fields.port("port")};
  is_first_format ? read_format_1(fields, record) : read_format_2(fields, record);
  for (const auto& name : programs.keys()) {
    const auto program = programs.object(name);
    const auto version = components::Version::parse(program.text("version"));
    if (!version) throw Error{"it has no version for " + name};
    record.components[name] = {name, *version, program.text("path")};
  }
  record.component("etcd");
  record.component(record.api_server());
  return record;
}

}  // namespace

const components::Component& Record::component(std::string_view program) const {
  const auto found = components.find(program);
  if (found == components.end()) throw Error{fmt::format("it names no {}", program)};
  return found->second;
}

std::optional<components::Version> Record::kubernetes() const {
  return is_kcp() ? std::nullopt : std::optional{component(api_server()).version};
}

std::string Record::url() const {
  return fmt::format("https://127.0.0.1:{}{}", port, is_kcp() ? "/clusters/root" : "");
}

std::string Record::public_url() const {
  if (!data_plane || data_plane->api.address.empty()) return url();
  return "https://" + net::SocketAddress{net::IpAddress::of(data_plane->api.address), port}.to_string();
}

std::string Record::context_name() const {
  if (name.empty()) return "slipway";
  return context.empty() ? "slipway-" + name : context;
}

Json Record::to_json() const {
  JsonObject programs;
  for (const auto& [program, each] : components) {
    programs[program] = JsonObject{{"version", each.version.to_string()}, {"path", each.path.string()}};
  }
  JsonObject json{{"formatVersion", record_format},
                  {"name", name},
                  {"components", programs},
                  {"controllers", to_string(controllers)},
                  {"apiserverFlags", to_json_array(apiserver_args)},
                  {"controllerManagerFlags", to_json_array(controller_manager_args)},
                  {"schedulerFlags", to_json_array(scheduler_args)},
                  {"network", peer_network},
                  {"etcdFlags", to_json_array(etcd_args)},
                  {"context", context},
                  {"featureGates", feature_gates},
                  {"serviceRange", service_range},
                  {"port", port}};
  if (data_plane) {
    auto plane = data_plane->network.to_json();
    plane.insert({{"nodes", nodes_to_json(data_plane->nodes)},
                  {"mounts", mounts_to_json(data_plane->mounts)},
                  {"idMap", data_plane->id_map},
                  {"registryPort", data_plane->registry_port},
                  {"api", api_endpoint_to_json(data_plane->api)},
                  {"system", system_options_to_json(data_plane->system)}});
    json["dataPlane"] = plane;
  }
  return json;
}

Record Record::read(const Path& file) {
  const auto text = read_file(file);
  try {
    const auto json = parse_json(text);
    return record_in(Fields{json});
  } catch (Error& error) {
    error.add_context("cannot read " + file.string());
    throw;
  }
}

}  // namespace slipway::cluster
