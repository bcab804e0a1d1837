#pragma once

// What is the same in the hub and the nodes of every cluster. `Network` has the addresses.
namespace slipway::cluster::node_layout {

constexpr auto outbound_interface = "tap0";

/// On the control plane's address. NetworkPolicies that let a pod reach the API server often name this port.
constexpr int api_port = 6443;
/// There too, the supervisor serves the resource metrics API.
constexpr int metrics_port = 10299;
/// And there it tells the kubelets which servers run.
constexpr int health_port = 10298;

/// No pull of it can leave the cluster.
constexpr auto pause_image = "slipway.invalid/pause:1";

// Paths inside.
constexpr auto configuration = "/etc/slipway";
constexpr auto image_routes = "/etc/containerd/certs.d";
constexpr auto programs = "/run/slipway/bin";
/// runc starts itself again through an overlay of its directory, which would not see a file mounted there.
constexpr auto runc_directory = "/run/slipway/runc";
constexpr auto runtime_socket = "/run/containerd/containerd.sock";
constexpr auto registry_storage = "/var/lib/registry";
constexpr auto volumes = "/var/lib/slipway/volumes";

}  // namespace slipway::cluster::node_layout
