#include "slipway/cluster/network/gateway.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <set>

#include "slipway/base/backoff.hpp"
#include "slipway/base/error.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/cluster/servers/flags.hpp"
#include "slipway/cluster/state/node_layout.hpp"
#include "slipway/cluster/state/system.hpp"
#include "slipway/net/socket/address.hpp"
#include "slipway/net/socket/peer_user.hpp"
#include "slipway/net/tls/server_session.hpp"

namespace slipway::cluster {
namespace {

using namespace std::chrono_literals;
using sandbox::Sandbox;

constexpr std::size_t largest_head = 16'384;

net::SocketAddress on_loopback(int port) {
  return {net::IpAddress::of("127.0.0.1"), port};
}

std::set<int> ports_of_mirrors_on_host(const SystemOptions& system) {
  std::set<int> ports;
  for (const auto& [registry, mirrors] : system.registry_mirrors) {
    for (const auto& each : mirrors) {
      if (const auto url = net::Url::parse(each); is_on_host(url)) ports.insert(std::stoi(url.port));
    }
  }
  return ports;
}

/// A client of a registry that is being restarted waits for it.
net::Acceptor::Handler leading_to_registry(const Sandbox& sandbox, const net::SocketAddress& place,
                                           RegistryTraffic& traffic) {
  return [&sandbox, place, &traffic](const Fd& client, const std::stop_token& stop) {
    const Deadline deadline{1min, stop};
    const auto registry =
        poll_until({10ms, 250ms}, deadline, [&] { return sandbox.connect(place, deadline); });
    if (registry) traffic.relay(client, *registry, stop);
  };
}

/// The first line of an HTTP request, once its whole head has come.
std::string read_request_line(const Fd& connection, const Deadline& deadline) {
  std::string head;
  while (!contains(head, "\r\n\r\n")) {
    if (head.size() > largest_head || !wait_readable(connection.get(), deadline) ||
        !read_some(connection.get(), head)) {
      throw Error{"no request came"};
    }
  }
  return std::string{cut(head, "\r\n").before};
}

net::Acceptor::Handler for_owner_alone(net::Acceptor::Handler serve) {
  return [serve = std::move(serve)](const Fd& connection, const std::stop_token& stop) {
    if (net::peer_user(connection) == geteuid()) return serve(connection, stop);
    read_request_line(connection, Deadline{2s, stop});
    write_all(
        connection.get(),
        "HTTP/1.1 403 Forbidden\r\nContent-Type: application/json\r\nConnection: close\r\n\r\n"
        R"({"errors":[{"code":"DENIED","message":"this registry answers only the user who started its cluster"}]})");
  };
}

/// A webhook on loopback may be served on either side: by a command on the cluster's network, or by any other
/// process of the host. The side that belongs to this cluster is asked first.
std::optional<Fd> reach_webhook(const Sandbox& hub, const Network& network, const std::string& host, int port,
                                const Deadline& deadline) {
  const auto address = net::IpAddress::parse(host);
  const auto holds_it = [&](const net::IpRange& range) { return range.contains(*address); };
  if (address &&
      (holds_it(hub_range(address->version())) || std::ranges::any_of(network.pod_ranges, holds_it) ||
       std::ranges::any_of(network.service_ranges, holds_it))) {
    return hub.connect({*address, port}, deadline);
  }
  if (net::is_loopback(host)) {
    const auto place =
        net::is_in_range(host, "127.0.0.0/8") ? net::SocketAddress{*address, port} : on_loopback(port);
    if (auto inside = hub.connect(place, deadline)) return inside;
  }
  return net::dial(host, port, deadline);
}

/// The API server sends "CONNECT HOST:PORT HTTP/1.1", and nothing more until it has the answer.
net::Acceptor::Handler tunnelling(const Sandbox& hub, const Network& network, net::Forwarder& forwarder) {
  return [&hub, &network, &forwarder](const Fd& api_server, const std::stop_token& stop) {
    const Deadline deadline{30s, stop};
    const auto line = read_request_line(api_server, deadline);
    const auto target = cut(cut(line, "CONNECT ").after, " ").before;
    const auto colon = target.rfind(':');
    const auto port = static_cast<int>(parse_integer(target.substr(colon + 1)).value_or(0));
    auto webhook = reach_webhook(hub, network, std::string{target.substr(0, colon)}, port, deadline);
    write_all(api_server.get(),
              webhook ? "HTTP/1.1 200 OK\r\n\r\n" : "HTTP/1.1 502 nothing answers at that address\r\n\r\n");
    if (webhook) forwarder.join(api_server.duplicate(), std::move(*webhook));
  };
}

/// All peers have one address, and a client's first TLS message tells which it means. So a cluster may join,
/// stop or change its port at any time, and no other needs to know.
net::Acceptor::Handler leading_to_peers(const std::string& network, net::Forwarder& forwarder) {
  return [network, &forwarder](const Fd& client, const std::stop_token& stop) {
    const Deadline deadline{30s, stop};
    std::string greeting;
    const auto host = to_lower(net::read_server_name(client.get(), greeting, deadline));
    const auto peer = Directory::existing(std::string{cut(host, peer_host_of("")).before});
    const auto record = Record::read(peer.record_file());
    if (record.peer_network != network || !FileLock::is_held(peer.lock_file())) return;
    auto server = net::dial("127.0.0.1", record.port, deadline);
    if (!server) return;
    write_all(server->get(), greeting);
    forwarder.join(client.duplicate(), std::move(*server));
  };
}

}  // namespace

Gateway::Gateway(const Directory& directory, const Record& record, const Hub& hub, net::Forwarder& forwarder,
                 std::vector<Fd> api, Fd registry)
    : registry_place_{hub.registry()},
      registry_inside_{offer_registry_in(hub.sandbox())},
      registry_{std::move(registry),
                for_owner_alone(leading_to_registry(hub.sandbox(), registry_place_, traffic_))},
      webhooks_{net::listen_unix(directory.path() / egress_socket),
                tunnelling(hub.sandbox(), record.data_plane->network, forwarder)} {
  const auto in_hub = [&hub](int family, int type) { return hub.sandbox().make_socket(family, type); };
  for (auto& listener : api)
    forwarded_.push_back(forwarder.open(std::move(listener), {on_loopback(node_layout::api_port), in_hub}));
  for (const int port : ports_of_mirrors_on_host(record.data_plane->system)) {
    forwarded_.push_back(forwarder.open(hub.sandbox().listen({registry_place_.address, port}),
                                        {on_loopback(port), net::make_socket}));
  }
  if (!record.peer_network.empty()) {
    for (const auto& range : record.data_plane->network.routed_ranges()) {
      peers_.emplace_back(hub.sandbox().listen({address_of(HubAddress::peers, range.version()), 443}),
                          leading_to_peers(record.peer_network, forwarder));
    }
  }
  write_file(directory.path() / egress_config, fmt::format(R"(apiVersion: apiserver.k8s.io/v1beta1
kind: EgressSelectorConfiguration
egressSelections:
  - name: controlplane
    connection: {{proxyProtocol: HTTPConnect, transport: {{uds: {{udsName: {}}}}}}}
)",
                                                           egress_socket));
}

std::unique_ptr<net::Acceptor> Gateway::offer_registry_in(const Sandbox& sandbox) {
  return std::make_unique<net::Acceptor>(sandbox.listen(on_loopback(registry_place_.port)),
                                         leading_to_registry(sandbox, registry_place_, traffic_));
}

}  // namespace slipway::cluster
