#include "slipway/sandbox/layout.hpp"

#include <algorithm>
#include <array>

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
  return JsonObject{{"root", root.string()},
                    {"shown", sources},
                    {"hostname", hostname},
                    {"address", address},
                    {"virtualNetwork", virtual_network},
                    {"reservedPorts", JsonArray(reserved_ports.begin(), reserved_ports.end())}};
}

Layout Layout::from_json(const Json& json) {
  const auto sources = string_map_at(json, {"shown"});
  Layout layout{.root = text_at(json, {"root"}),
                .shown = {sources.begin(), sources.end()},
                .hostname = text_at(json, {"hostname"}),
                .address = text_at(json, {"address"}),
                .virtual_network = text_at(json, {"virtualNetwork"})};
  for (const auto& port : items_at(json, {"reservedPorts"})) {
    layout.reserved_ports.push_back(static_cast<int>(integer_at(port, {}).value_or(0)));
  }
  return layout;
}

}  // namespace slipway::sandbox
