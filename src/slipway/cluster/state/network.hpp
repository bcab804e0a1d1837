#pragma once

#include <vector>

#include "slipway/cluster/options.hpp"
#include "slipway/document/fields.hpp"
#include "slipway/net/socket/address.hpp"

namespace slipway::cluster {

constexpr int most_nodes = 64;

/// The hub's addresses. Their range is that of slirp4netns, so they hide nothing more of the host's networks.
enum class HubAddress : std::uint8_t {
  control_plane = 1,  ///< Also that of commands on the cluster's network.
  resolver = 3,       ///< slirp4netns's, which passes queries on to the host's.
  outside = 4,        ///< From where the connections to the host's forwarded ports come.
  registry = 5,
  peers = 6,  ///< Leads to the API servers of the network's other clusters.
  dns = 10,
};

net::IpRange hub_range(net::IpVersion version);
net::IpAddress address_of(HubAddress role, net::IpVersion version = net::IpVersion::v4);

/// A cluster's addresses. Its network is its own, so no two clusters collide.
///
/// Each node has a slot, and with it one part of each pod range, whose first address is the node's own.
struct Network {
  /// One for each of the cluster's IP families, with the primary one first.
  std::vector<net::IpRange> pod_ranges;
  std::vector<net::IpRange> service_ranges;

  /// Throws `Error` for ranges that are malformed or do not go together.
  static Network choose(const Options& options);
  /// The fields that ask for this network.
  void put_into(Options& options) const;

  net::IpVersion primary() const { return service_ranges.front().version(); }
  /// The pod ranges, and an IPv4 range in any case, by which nodes reach the hub and the outside.
  std::vector<net::IpRange> routed_ranges() const;
  /// How many slots there are.
  int capacity() const;

  static net::IpRange part_of(const net::IpRange& range, int slot);
  static net::IpAddress node_address_in(const net::IpRange& range, int slot) {
    return part_of(range, slot).address(1);
  }
  std::vector<net::IpRange> pod_ranges_of(int slot) const;
  std::vector<net::IpAddress> addresses_of(int slot) const;

  net::IpAddress api_service() const { return service_ranges.front().address(1); }
  net::IpAddress dns_service() const { return service_ranges.front().address(10); }

  JsonObject to_json() const;
  static Network from(const Fields& fields);

  bool operator==(const Network&) const = default;
};

/// Of ranges or addresses.
std::vector<std::string> to_strings(const auto& values) {
  std::vector<std::string> texts;
  texts.reserve(values.size());
  for (const auto& each : values) texts.push_back(each.to_string());
  return texts;
}

/// Where the pods on a cluster's network reach its API server.
constexpr std::string_view peer_domain = "slipway.internal";
std::string peer_host_of(const std::string& cluster_name);

}  // namespace slipway::cluster
