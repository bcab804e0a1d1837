#pragma once

#include <memory>
#include <string>

#include "slipway/cluster/servers/sandboxed.hpp"

// Both ends of Slipway's CNI plugin. It comes after the one that gives a pod its network, and only tells the
// supervisor of that, through a socket of the node's network.
namespace slipway::cluster {

class PodFirewall;

/// The `slipway` program answers to this name.
constexpr std::string_view cni_plugin_name = "slipway-cni";

/// Shows the plugin in a node, and writes the network's configuration.
void configure_cni(SandboxSetup& node, const std::vector<net::IpRange>& pod_ranges);

/// Hears the plugin for as long as the result lives, which the references must outlive.
std::unique_ptr<net::Acceptor> serve_cni_plugin(const sandbox::Sandbox& sandbox, const std::string& node,
                                                PodFirewall& firewall);

struct CniOutcome {
  std::string output;
  int exit_code = 0;
};

/// The plugin itself. It reads the variables and the standard input that CNI defines.
CniOutcome run_cni_plugin();

}  // namespace slipway::cluster
