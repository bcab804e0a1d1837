#pragma once

#include <map>
#include <string>
#include <vector>

#include "slipway/document/json.hpp"
#include "slipway/net/socket/address.hpp"

// From NetworkPolicies and host ports to a node's nftables rules, without I/O.
namespace slipway::cluster {

/// A pod that has a network of its own.
struct Endpoint {
  std::string node;
  std::string namespace_name;
  std::vector<net::IpAddress> addresses;
  StringMap labels;
  /// Those of all its containers, as in their specs.
  std::vector<Json> ports;
};

struct PodNetwork {
  std::vector<Endpoint> pods;
  /// Each one's labels.
  std::map<std::string, StringMap> namespaces;
  std::vector<Json> policies;
};

/// The rules of each chain, by its name.
using NodeRules = std::map<std::string, std::vector<std::string>>;

NodeRules rules_for(const PodNetwork& network, const std::string& node);

/// What a node needs before any `scripts_for`.
std::string firewall_base(const std::vector<net::IpRange>& service_ranges);

/// An nft expression.
std::string destination_in(const net::IpRange& range);

/// An nft script for every network in which kube-proxy runs. With it, a connection to a Service that
/// kube-proxy does not know yet succeeds when its first packet is sent again.
std::string guard_for_services(const std::vector<net::IpRange>& service_ranges);

/// nft scripts, to be loaded in their order. An unprivileged user's script must fit into a socket's buffer,
/// so each chain has two copies: the scripts fill those of `side`, and the last turns to them all at once.
std::vector<std::string> scripts_for(const NodeRules& rules, bool side);

}  // namespace slipway::cluster
