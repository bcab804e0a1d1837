#include "slipway/cluster/network/gateway.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "slipway/base/backoff.hpp"
#include "slipway/base/error.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/cluster/cri/container_runtime.hpp"
#include "slipway/cluster/servers/flags.hpp"
#include "slipway/cluster/state/node_layout.hpp"
#include "slipway/net/socket/address.hpp"
#include "slipway/net/socket/peer_user.hpp"

namespace slipway::cluster {
namespace {

using namespace std::chrono_literals;
using sandbox::Sandbox;

constexpr std::size_t largest_head = 16'384;

net::Acceptor::Handler leading_inside(const Sandbox& sandbox, int port) {
  return [&sandbox, port](const Fd& outside, const std::stop_token& stop) {
    if (const auto inside = sandbox.connect("127.0.0.1", port, Deadline{30s, stop})) {
      net::relay(outside, *inside, stop);
    }
  };
}

/// A client of a registry that is being restarted waits for it.
net::Acceptor::Handler leading_to_registry(const Sandbox& sandbox, int port, RegistryTraffic& traffic) {
  return [&sandbox, port, &traffic](const Fd& client, const std::stop_token& stop) {
    const Deadline deadline{1min, stop};
    const auto registry = poll_until({10ms, 250ms}, deadline, [&] {
      return sandbox.connect(node_layout::registry_address, port, deadline);
    });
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
std::optional<Fd> reach_webhook(const Sandbox& sandbox, const std::string& pod_range, std::string host,
                                int port, const Deadline& deadline) {
  if (net::is_in_range(host, pod_range) || net::is_in_range(host, node_layout::service_range)) {
    return sandbox.connect(host, port, deadline);
  }
  if (net::is_loopback(host)) {
    if (auto inside =
            sandbox.connect(net::is_in_range(host, "127.0.0.0/8") ? host : "127.0.0.1", port, deadline)) {
      return inside;
    }
  }
  if (host.starts_with('[')) host = host.substr(1, host.size() - 2);
  return net::dial(host, port, deadline);
}

/// The API server sends "CONNECT HOST:PORT HTTP/1.1", and nothing more until it has the answer.
net::Acceptor::Handler tunnelling(const Sandbox& sandbox, const std::string& pod_range) {
  return [&sandbox, pod_range](const Fd& api_server, const std::stop_token& stop) {
    const Deadline deadline{30s, stop};
    const auto line = read_request_line(api_server, deadline);
    const auto target = cut(cut(line, "CONNECT ").after, " ").before;
    const auto colon = target.rfind(':');
    const auto port = static_cast<int>(parse_integer(target.substr(colon + 1)).value_or(0));
    const auto webhook =
        reach_webhook(sandbox, pod_range, std::string{target.substr(0, colon)}, port, deadline);
    write_all(api_server.get(),
              webhook ? "HTTP/1.1 200 OK\r\n\r\n" : "HTTP/1.1 502 nothing answers at that address\r\n\r\n");
    if (webhook) net::relay(api_server, *webhook, stop);
  };
}

net::Acceptor::Handler leading_to_runtime(pid_t init) {
  return [init](const Fd& outside, const std::stop_token& stop) {
    if (const auto inside = net::connect_unix(runtime_socket_of(init))) net::relay(outside, *inside, stop);
  };
}

}  // namespace

Gateway::Gateway(const Directory& directory, const Sandbox& sandbox, const std::string& pod_range,
                 net::ReservedPort api, net::ReservedPort registry)
    : api_{std::move(api.socket), leading_inside(sandbox, api.number)},
      registry_inside_{sandbox.listen("127.0.0.1", registry.number),
                       leading_to_registry(sandbox, registry.number, traffic_)},
      registry_{std::move(registry.socket),
                for_owner_alone(leading_to_registry(sandbox, registry.number, traffic_))},
      webhooks_{net::listen_unix(directory.path() / egress_socket), tunnelling(sandbox, pod_range)},
      runtime_{net::listen_unix(runtime_relay_in(directory.path())), leading_to_runtime(sandbox.pid())} {
  write_file(directory.path() / egress_config, fmt::format(R"(apiVersion: apiserver.k8s.io/v1beta1
kind: EgressSelectorConfiguration
egressSelections:
  - name: controlplane
    connection: {{proxyProtocol: HTTPConnect, transport: {{uds: {{udsName: {}}}}}}}
)",
                                                           egress_socket));
}

}  // namespace slipway::cluster
