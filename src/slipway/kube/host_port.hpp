#pragma once

#include <string>

#include "slipway/base/deadline.hpp"

// How a program that knows only the API server finds the port of the host that leads to a gateway in a
// cluster of Slipway's.
namespace slipway::kube {

class Client;

/// On a gateway's LoadBalancer Service. Its value is the name of the addon that it belongs to.
constexpr auto gateway_label = "slipway.dev/gateway";
/// The supervisor keeps it on such a Service, for the Service's port 80.
constexpr auto host_port_annotation = "slipway.dev/host-port";

/// Gives that port to a URL like "http://NAME.localhost". Any other stays as it is. Throws `Error`.
std::string with_host_port(Client& client, const std::string& url, const std::string& addon,
                           const Deadline& deadline);

}  // namespace slipway::kube
