#include "slipway/cluster/state/spec.hpp"

#include <fmt/core.h>

#include "slipway/base/error.hpp"

namespace slipway::cluster {
namespace {

constexpr int format_version = 1;

}  // namespace

const components::Component& Spec::component(std::string_view program) const {
  const auto found = components.find(program);
  if (found == components.end()) throw Error{fmt::format("it names no {}", program)};
  return found->second;
}

std::optional<components::Version> Spec::kubernetes() const {
  return kcp ? std::nullopt : std::optional{component(api_server()).version};
}

std::string Spec::url() const {
  return fmt::format("https://127.0.0.1:{}{}", port, kcp ? "/clusters/root" : "");
}

Json Spec::to_json() const {
  JsonObject programs;
  for (const auto& [program, each] : components) {
    programs[program] = JsonObject{{"version", each.version.to_string()}, {"path", each.path.string()}};
  }
  JsonObject json{{"formatVersion", format_version},
                  {"name", name},
                  {"components", programs},
                  {"controllers", to_string(controllers)},
                  {"apiserverFlags", to_json_array(apiserver_args)},
                  {"featureGates", feature_gates},
                  {"serviceRange", service_range},
                  {"port", port}};
  if (node) json["node"] = JsonObject{{"registryPort", registry_port}, {"idMap", id_map}};
  return json;
}

Spec Spec::from_json(const Json& json) {
  const auto format = integer_at(json, {"formatVersion"});
  if (!format) throw Error{"it has no formatVersion"};
  if (format != format_version) {
    throw Error{fmt::format("it has format {}, and this release reads format {}", *format, format_version),
                "upgrade Slipway"};
  }
  Spec spec{.name = text_at(json, {"name"}),
            .controllers = parse_controllers(text_at(json, {"controllers"})),
            .apiserver_args = strings_at(json, {"apiserverFlags"}),
            .feature_gates = text_at(json, {"featureGates"}),
            .service_range = text_at(json, {"serviceRange"}),
            .port = static_cast<int>(integer_at(json, {"port"}).value_or(0)),
            .kcp = find_at(json, {"components", "kcp"}) != nullptr,
            .node = find_at(json, {"node"}) != nullptr,
            .registry_port = static_cast<int>(integer_at(json, {"node", "registryPort"}).value_or(0)),
            .id_map = text_at(json, {"node", "idMap"})};
  for (const auto& [program, each] : members_at(json, {"components"})) {
    const auto version = components::Version::parse(text_at(each, {"version"}));
    if (!version) throw Error{fmt::format("it has no version for {}", std::string_view{program})};
    spec.components[program] = {program, *version, text_at(each, {"path"})};
  }
  spec.component("etcd");
  spec.component(spec.api_server());
  return spec;
}

Spec Spec::read(const Path& file) {
  const auto text = read_file(file);
  try {
    return from_json(parse_json(text));
  } catch (Error& error) {
    error.add_context("cannot read " + file.string());
    throw;
  }
}

Json Spec::to_order() const {
  auto json = to_json();
  set_at(json, {"new"},
         JsonObject{{"snapshot", snapshot.string()}, {"digest", snapshot_digest}, {"spare", spare}});
  return json;
}

Spec Spec::from_order(const Json& json) {
  auto spec = from_json(json);
  spec.snapshot = text_at(json, {"new", "snapshot"});
  spec.snapshot_digest = text_at(json, {"new", "digest"});
  spec.spare = flag_at(json, {"new", "spare"});
  return spec;
}

}  // namespace slipway::cluster
