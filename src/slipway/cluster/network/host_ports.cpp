#include "slipway/cluster/network/host_ports.hpp"

#include <fmt/core.h>

#include "slipway/base/backoff.hpp"
#include "slipway/base/system_error.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/kube/host_port.hpp"
#include "slipway/kube/object.hpp"
#include "slipway/net/socket/sockets.hpp"

namespace slipway::cluster {
namespace {

using namespace std::chrono_literals;

int socket_type_of(Protocol protocol) {
  return protocol == Protocol::tcp ? SOCK_STREAM : SOCK_DGRAM;
}

Error refusal_of(const PublishedPort& port, int code) {
  const auto cannot = [&](std::string_view reason, std::string hint) {
    return Error{fmt::format("cannot publish {}: {}", port.to_string(), reason), std::move(hint)};
  };
  if (code == EADDRINUSE) {
    return cannot(
        fmt::format("the host's port {} is in use", port.host_port),
        fmt::format("choose another, or stop what has it; see: ss -ltunp 'sport = :{}'", port.host_port));
  }
  if (code == EACCES) {
    return cannot(
        fmt::format("the port {} is too low for this user", port.host_port),
        fmt::format(
            "choose one from 1024 on, or allow it with: sudo sysctl net.ipv4.ip_unprivileged_port_start={}",
            port.host_port));
  }
  if (code == EADDRNOTAVAIL)
    return cannot("this host has no address " + port.address, "leave it out, or give 0.0.0.0 for all");
  return cannot(std::generic_category().message(code), {});
}

bool is_load_balancer(const Json& service) {
  return text_at(service, {"spec", "type"}) == "LoadBalancer" &&
         text_at(service, {"spec", "loadBalancerClass"}).empty();
}

void announce_host_port(kube::Client& client, const Json& service, const std::vector<ServicePort>& ports,
                        const Deadline& deadline) {
  if (find_at(service, {"metadata", "labels", kube::gateway_label}) == nullptr) return;
  for (const auto& each : ports) {
    if (each.namespace_name != kube::namespace_of(service) || each.service != kube::name_of(service) ||
        each.port != 80)
      continue;
    const auto number = cut(each.address, ":").after;
    if (text_at(service, {"metadata", "annotations", kube::host_port_annotation}) == number) return;
    Json patch;
    set_at(patch, {"metadata", "annotations", kube::host_port_annotation}, Json(number));
    client.request(
        kube::merge_patch(kube::builtin::services().path(each.namespace_name, each.service), patch),
        deadline);
  }
}

void give_addresses(kube::Client& client, const Json& service, const Deadline& deadline) {
  if (!items_at(service, {"status", "loadBalancer", "ingress"}).empty()) return;
  JsonArray addresses;
  for (const auto& each : strings_at(service, {"spec", "clusterIPs"}))
    addresses.emplace_back(JsonObject{{"ip", each}, {"ipMode", "Proxy"}});
  Json patch;
  set_at(patch, {"metadata", "resourceVersion"}, Json(kube::resource_version_of(service)));
  set_at(patch, {"status", "loadBalancer", "ingress"}, addresses);
  const auto response = client.send(
      kube::merge_patch(
          kube::builtin::services().path(kube::namespace_of(service), kube::name_of(service)) + "/status",
          patch),
      deadline);
  // After those two, the watch brings the change.
  if (response.status != 404 && response.status != 409) kube::body_of(response);
}

}  // namespace

Fd take_host_port(const PublishedPort& port) {
  const net::SocketAddress place{net::IpAddress::of(port.address), port.host_port};
  auto socket = net::make_socket(place.address.family(), socket_type_of(port.protocol));
  if (!net::serve_at(socket, place)) throw refusal_of(port, errno);
  return socket;
}

std::vector<Fd> take_published_ports(const NodeRecord& node) {
  std::vector<Fd> sockets;
  std::ranges::transform(node.ports, std::back_inserter(sockets), take_host_port);
  return sockets;
}

LoadBalancers::LoadBalancers(kube::Client& client, const Hub& hub, net::Forwarder& forwarder,
                             Progress progress)
    : client_{client},
      hub_{hub},
      forwarder_{forwarder},
      progress_{std::move(progress)},
      workers_{1, [this](const std::string&, const std::stop_token& stop) { work(stop); }},
      services_{client,
                {.resource = kube::builtin::services(), .quiet = true, .watch_length = 1h},
                {.on_event = [this](const kube::WatchEvent& event) { note(event); },
                 .on_trouble = [this](const Error& error) { progress_.warning(error.message()); }}} {}

void LoadBalancers::note(const kube::WatchEvent& event) {
  bool matters = event.type == kube::WatchEvent::Type::listed && !std::exchange(known_, {}).empty();
  for (const auto& service : event.objects) {
    matters = known_.erase(kube::uid_of(service)) > 0 || is_load_balancer(service) || matters;
    if (is_load_balancer(service) && event.type != kube::WatchEvent::Type::deleted)
      known_.insert(kube::uid_of(service));
  }
  if (matters) workers_.add({});
}

void LoadBalancers::work(const std::stop_token& stop) try {
  refresh(Deadline{10min, stop});
  failures_ = 0;
} catch (const Error& error) {
  progress_.warning("LoadBalancers: " + error.message());
  workers_.add({}, pause_after(++failures_, 50ms, 1min));
}

std::vector<ServicePort> LoadBalancers::refresh(const Deadline& deadline) {
  const std::scoped_lock lock{mutex_};
  const auto services =
      client_
          .list({.resource = kube::builtin::services(), .quiet = true}, deadline, {.keep = is_load_balancer})
          .items;
  auto ports = open_ports(services);
  for (const auto& service : services) {
    announce_host_port(client_, service, ports, deadline);
    give_addresses(client_, service, deadline);
  }
  return ports;
}

std::vector<ServicePort> LoadBalancers::open_ports(const std::vector<Json>& services) {
  std::map<std::string, std::pair<ServicePort, net::SocketAddress>> wanted;
  for (const auto& service : services) {
    const auto address = net::IpAddress::of(text_at(service, {"spec", "clusterIP"}));
    for (const auto& each : items_at(service, {"spec", "ports"})) {
      const auto protocol = text_at(each, {"protocol"});
      if (protocol == "SCTP") continue;
      const ServicePort port{kube::namespace_of(service), kube::name_of(service),
                             static_cast<int>(integer_at(each, {"port"}).value_or(0)),
                             protocol == "UDP" ? Protocol::udp : Protocol::tcp};
      wanted.insert({fmt::format("{} {} {:05} {} {}", port.namespace_name, port.service, port.port, protocol,
                                 address.to_string()),
                     {port, {address, port.port}}});
    }
  }
  std::erase_if(ports_, [&](const auto& each) { return !wanted.contains(each.first); });
  std::vector<ServicePort> all;
  for (auto& [key, each] : wanted) {
    auto& [port, target] = each;
    if (!ports_.contains(key)) ports_.emplace(key, open(key, port.protocol, target));
    port.address = fmt::format("127.0.0.1:{}", ports_.at(key).number);
    all.push_back(std::move(port));
  }
  return all;
}

/// A number that follows from the key is the same after a stop and a start, if it is free.
LoadBalancers::Opened LoadBalancers::open(const std::string& key, Protocol protocol,
                                          const net::SocketAddress& target) const {
  constexpr int lowest = 40'000;
  constexpr int choices = 20'000;
  for (const int number : {lowest + static_cast<int>(std::hash<std::string>{}(key) % choices), 0}) {
    auto socket = net::make_socket(AF_INET, socket_type_of(protocol));
    if (!net::serve_at(socket, {net::IpAddress::of("127.0.0.1"), number})) continue;
    auto route = hub_.route_from_outside(target);
    route.is_private = true;
    const int taken = net::port_of(socket);
    return {taken, forwarder_.open(std::move(socket), std::move(route))};
  }
  throw Error{"cannot find a free port on 127.0.0.1"};
}

}  // namespace slipway::cluster
