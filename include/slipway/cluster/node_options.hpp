#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "slipway/document/json.hpp"

namespace slipway::cluster {

/// A directory or a file of the host, shown in a node.
struct Mount {
  std::filesystem::path host;
  std::filesystem::path node;
  bool read_only = false;

  /// "HOST:NODE[:ro]". Throws `Error`.
  static Mount parse(std::string_view text);
};

enum class Protocol { tcp, udp };

/// "TCP" or "UDP".
std::string_view to_string(Protocol protocol);

/// A port of the host that leads to one of a node: a NodePort, a `hostPort`, or that of a pod on the node's
/// network.
struct PublishedPort {
  std::string address = "127.0.0.1";
  int host_port = 0;
  int node_port = 0;
  Protocol protocol = Protocol::tcp;

  /// "[ADDRESS:]HOSTPORT:NODEPORT[/udp]". Throws `Error`.
  static PublishedPort parse(std::string_view text);
  std::string to_string() const;
};

struct NodeOptions {
  /// By default "slipway", "slipway-2" and so on.
  std::string name;
  StringMap labels;
  /// Each "KEY[=VALUE]:EFFECT".
  std::vector<std::string> taints;
  /// Fields of a KubeletConfiguration, which go on top of Slipway's.
  JsonObject kubelet;
  std::vector<Mount> mounts;
  std::vector<PublishedPort> ports;
  /// Each "--name=value".
  std::vector<std::string> kubelet_args;
};

enum class IpFamily {
  automatic,  ///< Those of the ranges that are given, and else IPv4.
  ipv4,
  ipv6,
  dual,
};

/// "ipv4", "ipv6" or "dual". Throws `Error`.
IpFamily parse_ip_family(std::string_view text);

}  // namespace slipway::cluster
