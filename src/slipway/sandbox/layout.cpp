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
  JsonArray shared;
  for (const auto& [inside, share] : shares) {
    shared.emplace_back(JsonObject{
        {"inside", inside.string()}, {"source", share.source.string()}, {"readOnly", share.is_read_only}});
  }
  return JsonObject{{"root", root.string()},     {"shown", sources},
                    {"shares", shared},          {"hostname", hostname},
                    {"cgroup", cgroup.string()}, {"sysctls", to_json_object(sysctls)}};
}

Layout Layout::from_json(const Json& json) {
  const Fields fields{json};
  const auto sources = fields.text_map("shown");
  Layout layout{.root = fields.text("root"),
                .shown = {sources.begin(), sources.end()},
                .hostname = fields.text("hostname"),
                .cgroup = fields.text("cgroup"),
                .sysctls = fields.text_map("sysctls")};
  for (const auto& each : fields.objects("shares"))
    layout.shares[each.text("inside")] = {each.text("source"), each.flag("readOnly")};
  return layout;
}

}  // namespace slipway::sandbox
