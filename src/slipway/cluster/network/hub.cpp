#include "slipway/cluster/network/hub.hpp"

#include <fmt/core.h>

#include "slipway/base/system_error.hpp"
#include "slipway/cluster/network/dns.hpp"
#include "slipway/cluster/network/firewall/rules.hpp"
#include "slipway/cluster/state/node_layout.hpp"
#include "slipway/net/socket/sockets.hpp"
#include "slipway/sandbox/interfaces.hpp"

namespace slipway::cluster {
namespace {

constexpr auto anchor_interface = "hub0";
constexpr auto uplink_interface = "eth0";

std::string cable_of(int slot) {
  return fmt::format("node{}", slot + 1);
}

SandboxSetup configure_hub(const Directory& directory, const Record& record, const sandbox::IdMap& ids,
                           const Deadline& deadline) {
  SandboxSetup setup{directory.hub(), ids, "hub"};
  for (const auto* name : {"registry", "coredns", "kube-proxy", "nft"})
    setup.show(record.component(name), deadline);
  ClusterDns::prepare(setup);
  setup.layout.sysctls = router_sysctls(record);
  return setup;
}

std::string registry_config(const net::SocketAddress& place) {
  return fmt::format(R"(version: 0.1
log: {{level: warn, accesslog: {{disabled: true}}}}
storage:
  filesystem: {{rootdirectory: {}}}
  delete: {{enabled: true}}
validation: {{disabled: true}}
http: {{addr: "{}", relativeurls: true, secret: local}}
)",
                     node_layout::registry_storage, place.to_string());
}

}  // namespace

StringMap router_sysctls(const Record& record) {
  StringMap settings{{"net/ipv4/ip_forward", "1"},
                     {"net/ipv4/ip_local_reserved_ports",
                      fmt::format("{},{}", record.port, record.data_plane->registry_port)}};
  for (const auto* scope : {"all", "default"}) {
    // Or packets from outside would reach loopback.
    settings[fmt::format("net/ipv4/conf/{}/route_localnet", scope)] = "0";
    // So that no pod or node passes for another.
    settings[fmt::format("net/ipv4/conf/{}/rp_filter", scope)] = "1";
  }
  if (record.data_plane->network.routed_ranges().size() > 1) {
    settings.insert({{"net/ipv6/conf/all/forwarding", "1"}, {"net/ipv6/conf/default/accept_dad", "0"}});
  }
  return settings;
}

Hub::Hub(const Directory& directory, const Record& record, const sandbox::IdMap& ids, ServerGroup& servers,
         const HeldProgram& slipway, const Deadline& deadline)
    : directory_{directory},
      record_{record},
      network_{record.data_plane->network},
      servers_{servers},
      setup_{configure_hub(directory, record, ids, deadline)},
      sandbox_{"hub-init", setup_, servers, slipway, deadline} {
  set_up_network();
}

net::SocketAddress Hub::registry() const {
  return {address_of(HubAddress::registry), record_.data_plane->registry_port};
}

net::SocketAddress Hub::api_server() {
  return {address_of(HubAddress::control_plane), node_layout::api_port};
}

void Hub::set_up_network() const {
  const sandbox::Interfaces interfaces{sandbox_};
  interfaces.set_up("lo");
  interfaces.add_anchor(anchor_interface);
  interfaces.set_up(anchor_interface);
  for (const auto& range : network_.routed_ranges()) {
    for (const auto role : {HubAddress::control_plane, HubAddress::outside, HubAddress::registry,
                            HubAddress::peers, HubAddress::dns})
      interfaces.add_address(anchor_interface, address_of(role, range.version()));
    // What is for a node that is down must not leave for the host's network.
    interfaces.add_route({range});
  }
  // A connection needs a route before the firewall can redirect it.
  for (const auto& range : network_.service_ranges) {
    interfaces.add_route(
        {range, anchor_interface, {}, address_of(HubAddress::control_plane, range.version())});
  }
}

/// A node translates its own connections to Services, so those between nodes need no tracking here. The
/// registry has no passwords, and is closed to all in a node but the node's own address.
void Hub::load_rules(const Deadline& deadline) const {
  std::string from_nodes =
      fmt::format("ip daddr {} ip saddr & 0.0.0.255 != 0.0.0.1 drop\n", registry().address.to_string());
  for (const auto& range : network_.service_ranges) from_nodes += destination_in(range) + " drop\n";
  for (const auto& range : network_.routed_ranges()) from_nodes += destination_in(range) + " notrack\n";
  sandbox_.load_rules(
      fmt::format(R"(table inet slipway {{
  chain from_nodes {{
    type filter hook prerouting priority raw
    iifname != "node*" accept
    {}
  }}
  chain api_server {{
    type nat hook output priority -100
    ip daddr 127.0.0.1 tcp dport {} dnat ip to 127.0.0.1:{}
  }}
  chain outbound {{
    type nat hook postrouting priority srcnat
    oifname "{}" masquerade
  }}
}}
)",
                  from_nodes, record_.port, node_layout::api_port, node_layout::outbound_interface) +
          guard_for_services(network_.service_ranges),
      deadline);
}

void Hub::launch_registry() {
  auto command =
      tool_command({"registry", "serve", setup_.write("registry.yaml", registry_config(registry()))});
  command.environment["OTEL_TRACES_EXPORTER"] = "none";  // version 3 would send them to a port of the hub
  sandbox_.launch("registry", servers_, [command] { return command; });
}

void Hub::launch_proxy(const std::function<std::string()>& node_name) {
  auto own_ranges = network_.service_ranges;
  for (auto& range : own_ranges) range = hub_range(range.version());
  sandbox_.launch("hub-proxy", servers_,
                  [node_name, command = configure_proxy(setup_, directory_, record_, own_ranges)] {
                    auto named = command;
                    named.arguments.push_back("--hostname-override=" + node_name());
                    return named;
                  });
}

void Hub::plug_in(const sandbox::Sandbox& node, int slot) const {
  unplug(slot);  // the kernel takes its time over a network that has ended
  sandbox::Interfaces{sandbox_}.add_cable(cable_of(slot), node, uplink_interface);
  const sandbox::Interfaces inside{node};
  inside.set_up("lo");
  inside.set_up(uplink_interface);
  connect(slot);
  for (const auto& range : network_.routed_ranges()) {
    inside.add_address(uplink_interface, Network::node_address_in(range, slot));
    inside.add_route({net::IpRange::around(range.first, 0), uplink_interface,
                      address_of(HubAddress::control_plane, range.version())});
    inside.add_route({Network::part_of(range, slot)});
  }
}

void Hub::connect(int slot) const {
  const sandbox::Interfaces interfaces{sandbox_};
  interfaces.set_up(cable_of(slot));
  for (const auto& range : network_.routed_ranges()) {
    interfaces.add_route({Network::part_of(range, slot), cable_of(slot),
                          Network::node_address_in(range, slot),
                          address_of(HubAddress::control_plane, range.version())});
  }
}

void Hub::disconnect(int slot) const {
  sandbox::Interfaces{sandbox_}.set_up(cable_of(slot), false);
}

void Hub::unplug(int slot) const {
  sandbox::Interfaces{sandbox_}.remove(cable_of(slot));
}

net::Forwarder::Route Hub::route_from_outside(net::SocketAddress target) const {
  const net::SocketAddress source{address_of(HubAddress::outside, target.address.version()), 0};
  return {std::move(target), [this, source](int family, int type) {
            auto socket = sandbox_.make_socket(family, type);
            if (!net::bind_to(socket, source)) throw_system_error("cannot bind a socket");
            return socket;
          }};
}

}  // namespace slipway::cluster
