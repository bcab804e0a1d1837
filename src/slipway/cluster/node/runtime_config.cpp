#include "slipway/cluster/node/runtime_config.hpp"

#include <fmt/core.h>

#include "slipway/cluster/state/node_layout.hpp"

namespace slipway::cluster {
namespace {

constexpr auto for_containerd_1 = R"(version = 2
disabled_plugins = [
  "io.containerd.internal.v1.opt",
  "io.containerd.snapshotter.v1.aufs",
  "io.containerd.snapshotter.v1.btrfs",
  "io.containerd.snapshotter.v1.devmapper",
  "io.containerd.snapshotter.v1.zfs",
]

[grpc]
address = "{socket}"

[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "{pause}"
stream_server_address = "127.0.0.1"
stream_server_port = "10010"
disable_cgroup = {lacks_cgroups}
disable_apparmor = true
disable_hugetlb_controller = true
restrict_oom_score_adj = true
enable_unprivileged_ports = true
cni = {{ bin_dir = "{programs}", conf_dir = "{configuration}/cni" }}
registry = {{ config_path = "{routes}" }}

[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
{runtime})";

constexpr auto for_containerd_2 = R"(version = 3
disabled_plugins = [
  "io.containerd.internal.v1.opt",
  "io.containerd.snapshotter.v1.blockfile",
  "io.containerd.snapshotter.v1.btrfs",
  "io.containerd.snapshotter.v1.devmapper",
  "io.containerd.snapshotter.v1.erofs",
  "io.containerd.snapshotter.v1.zfs",
]

[grpc]
address = "{socket}"

[plugins."io.containerd.grpc.v1.cri"]
stream_server_address = "127.0.0.1"
stream_server_port = "10010"

[plugins."io.containerd.nri.v1.nri"]
disable = true

[plugins."io.containerd.cri.v1.images"]
pinned_images = {{ sandbox = "{pause}" }}
registry = {{ config_path = "{routes}" }}
use_local_image_pull = true

[plugins."io.containerd.cri.v1.runtime"]
disable_apparmor = true
restrict_oom_score_adj = true
cni = {{ {cni_programs}, conf_dir = "{configuration}/cni" }}

[plugins."io.containerd.cri.v1.runtime".containerd.runtimes.runc]
{runtime})";

constexpr auto runtime_settings = R"(runtime_type = "io.containerd.runc.v2"
# A keyring for each container would use up the user's quota of 200 keys. They share the node's.
options = {{ BinaryName = "{}/{}", NoNewKeyring = true, SystemdCgroup = false }}
)";

}  // namespace

std::string containerd_config(const components::Version& containerd, bool has_cgroups) {
  const bool is_first = containerd.major == 1;
  const auto runtime =
      fmt::format(runtime_settings, node_layout::runc_directory, has_cgroups ? "runc" : runc_without_cgroups);
  const auto cni_programs = containerd < components::Version{2, 1}
                                ? fmt::format(R"(bin_dir = "{}")", node_layout::programs)
                                : fmt::format(R"(bin_dirs = ["{}"])", node_layout::programs);
  return fmt::format(fmt::runtime(is_first ? for_containerd_1 : for_containerd_2),
                     fmt::arg("runtime", runtime), fmt::arg("routes", node_layout::image_routes),
                     fmt::arg("lacks_cgroups", !has_cgroups), fmt::arg("socket", node_layout::runtime_socket),
                     fmt::arg("pause", node_layout::pause_image), fmt::arg("programs", node_layout::programs),
                     fmt::arg("cni_programs", cni_programs),
                     fmt::arg("configuration", node_layout::configuration));
}

/// runc is called five times for a pod's start, and a shell starts ten times as fast as `slipway`.
std::string runc_without_cgroups_script() {
  return fmt::format(R"(#!/bin/sh
runc={}/runc
for word; do
  case $previous in
    --root) root=$word ;;
    # Gives the two keys that ask for a cgroup names that runc does not know. Inside a JSON string, these quotes would be escaped.
    --bundle) sed -i -e 's/"cgroupsPath":"/"noCgroupsPath":"/g' -e 's/"resources":{{/"noResources":{{/' "$word/config.json" || exit ;;
    ps) [ "$word" = --format ] && lists_processes=yes ;;
  esac
  previous=$word
done
[ "$lists_processes" ] || exec $runc "$@"
# runc lists a cgroup's processes. A containerd that starts again kills each container for which it hears of none.
$runc --root "$root" state "$word" | sed -n 's/^  "pid": \([0-9]*\),$/[\1]/p'
)",
                     node_layout::runc_directory);
}

}  // namespace slipway::cluster
