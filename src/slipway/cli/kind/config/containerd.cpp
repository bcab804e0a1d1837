#include "slipway/cli/kind/config/containerd.hpp"

#include <fmt/core.h>
#include <toml++/toml.h>

#include "slipway/base/text/text.hpp"
#include "slipway/cluster/state/system.hpp"
#include "slipway/net/socket/address.hpp"

namespace slipway::cli {
namespace {

class ContainerdPatch {
 public:
  ContainerdPatch(const Setting& patch, cluster::SystemOptions& system, Remarks& remarks)
      : patch_{patch}, system_{system}, remarks_{remarks} {}

  void read() try { visit(toml::parse(patch_.text()), {}); } catch (const toml::parse_error& error) {
    remarks_.refuse(place_of(error.source()), patch_.path, error.description());
  }

 private:
  document::Location place_of(const toml::source_region& region) const {
    auto place = patch_.node.location();
    if (contains(patch_.text(), "\n")) place.line += static_cast<int>(region.begin.line);
    return place;
  }

  void visit(const toml::node& node, const std::vector<std::string>& path) {
    if (const auto* table = node.as_table()) {
      for (const auto& [key, value] : *table) {
        auto deeper = path;
        deeper.emplace_back(key.str());
        visit(value, deeper);
      }
      return;
    }
    const auto place = place_of(node.source());
    try {
      read_setting(node, path, place);
    } catch (const Error& error) {
      remarks_.refuse(place, join(path, "."), error.message(), error.hint());
    }
  }

  void read_setting(const toml::node& node, const std::vector<std::string>& path,
                    const document::Location& place) {
    const auto has_no_effect = [&](std::string_view reason) {
      remarks_.note(place, fmt::format("containerd's {} has no effect here: {}", path.back(), reason));
    };
    const auto& key = path.back();
    const auto text = node.value_or(std::string{});
    if (path.size() == 6 && path[2] == "registry" && path[3] == "mirrors" && key == "endpoint" &&
        node.is_array()) {
      for (const auto& each : *node.as_array()) add_mirror(path[4], each.value_or(std::string{}), place);
    } else if (key == "config_path" &&
               is_one_of(text, {"/etc/containerd/certs.d", "/etc/containerd/certs.d/"})) {
      has_no_effect("Slipway writes that directory itself, from the mirrors that this file lists");
    } else if (is_one_of(key, {"version", "sandbox_image", "discard_unpacked_layers", "SystemdCgroup",
                               "restrict_oom_score_adj", "disable_apparmor"}) ||
               (key == "snapshotter" && is_one_of(text, {"overlayfs", "fuse-overlayfs", "native"}))) {
      has_no_effect("Slipway sets it to suit its nodes");
    } else {
      throw Error{"of containerd's settings, Slipway has only a registry's mirrors", "leave it out"};
    }
  }

  /// kind's recipe for a local registry leads "localhost:PORT" to a container by its name. That container
  /// publishes the same port on the host.
  void add_mirror(const std::string& registry, std::string endpoint, const document::Location& place) {
    if (!contains(endpoint, "://")) endpoint.insert(0, "https://");
    const auto url = net::Url::parse(endpoint);
    const bool names_container =
        url.host.find_first_of(".:") == std::string::npos && !net::is_loopback(url.host);
    if (names_container && net::is_loopback(cut(registry, ":").before)) {
      remarks_.note(
          place, fmt::format("nodes reach {} on the host, and not as the container {}", registry, url.host));
      endpoint = "http://" + registry;
    } else if (names_container) {
      remarks_.note(
          place,
          fmt::format("nodes are on no network of Docker's; if {} is a container, name its port on localhost",
                      url.host));
    }
    cluster::check_system_options({.registry_mirrors = {{registry, {endpoint}}}});
    system_.registry_mirrors[registry].push_back(endpoint);
  }

  const Setting& patch_;
  cluster::SystemOptions& system_;
  Remarks& remarks_;
};

}  // namespace

void read_containerd_patch(const Setting& patch, cluster::SystemOptions& system, Remarks& remarks) {
  ContainerdPatch{patch, system, remarks}.read();
}

}  // namespace slipway::cli
