#include "slipway/sandbox/layout.hpp"

#include <algorithm>
#include <array>

#include "slipway/document/fields.hpp"

namespace slipway::sandbox {

std::span<const char* const> system_paths() {
  static constexpr std::array paths{"/usr",
                                    "/bin",
                                    "/sbin",
                                    "/lib",
                                    "/lib64",
                                    "/nix",
                                    "/gnu",
                                    "/etc/passwd",
                                    "/etc/group",
                                    "/etc/hosts",
                                    "/etc/ld.so.cache",
                                    "/etc/alternatives",
                                    "/etc/ssl",
                                    "/etc/pki",
                                    "/etc/ca-certificates",
                                    "/etc/protocols",
                                    "/etc/services",
                                    "/etc/os-release"};
  return paths;
}

bool is_system_path(const Path& path) {
  const auto text = path.lexically_normal().string() + "/";
  return std::ranges::any_of(system_paths(),
                             [&](const std::string& each) { return text.starts_with(each + "/"); });
}

Json Layout::to_json() const {
  JsonObject sources;
  for (const auto& [inside, source] : shown) sources[inside.string()] = source.string();
  JsonArray ports;
  for (const int port : reserved_ports) ports.emplace_back(JsonObject{{"port", port}});
  return JsonObject{{"root", root.string()},     {"shown", sources},   {"hostname", hostname},
                    {"cgroup", cgroup.string()}, {"address", address}, {"virtualNetwork", virtual_network},
                    {"reservedPorts", ports}};
}

Layout Layout::from_json(const Json& json) {
  const Fields fields{json};
  const auto sources = fields.text_map("shown");
  Layout layout{.root = fields.text("root"),
                .shown = {sources.begin(), sources.end()},
                .hostname = fields.text("hostname"),
                .cgroup = fields.text("cgroup"),
                .address = fields.text("address"),
                .virtual_network = fields.text("virtualNetwork")};
  for (const auto& each : fields.objects("reservedPorts")) layout.reserved_ports.push_back(each.port("port"));
  return layout;
}

}  // namespace slipway::sandbox
