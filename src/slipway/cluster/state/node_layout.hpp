#pragma once

// What is the same on every node. `NodeRecord` has the rest.
namespace slipway::cluster::node_layout {

/// Apart from slirp4netns' 10.0.2.0/24, which a plain control plane's range would hide.
constexpr auto service_range = "10.96.0.0/16";
constexpr auto api_service_address = "10.96.0.1";
constexpr auto dns_service_address = "10.96.0.10";

constexpr auto outbound_interface = "tap0";
/// slirp4netns passes queries on to the host's resolver.
constexpr auto outbound_resolver = "10.0.2.3";

/// Only containerd goes there directly. All others reach the registry at 127.0.0.1, through the gateway.
constexpr auto registry_address = "127.0.0.2";

/// Where the supervisor serves the resource metrics API, on the node's address.
constexpr int metrics_port = 10299;

/// No pull of it can leave the node.
constexpr auto pause_image = "slipway.invalid/pause:1";

// Paths inside.
constexpr auto configuration = "/etc/slipway";
constexpr auto programs = "/run/slipway/bin";
/// runc starts itself again through an overlay of its directory, which would not see a file mounted there.
constexpr auto runc_directory = "/run/slipway/runc";
constexpr auto runtime_socket = "/run/containerd/containerd.sock";
constexpr auto registry_storage = "/var/lib/registry";
constexpr auto volumes = "/var/lib/slipway/volumes";

}  // namespace slipway::cluster::node_layout
