#include "slipway/cluster/network/firewall/rules.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "slipway/base/text/text.hpp"
#include "slipway/cluster/state/network.hpp"
#include "slipway/kube/object.hpp"

namespace slipway::cluster {
namespace {

using net::IpVersion;
using Endpoints = std::vector<const Endpoint*>;
/// Alternatives. An empty text matches all, and no text nothing.
using Matches = std::vector<std::string>;

/// The kernel's form of a rule takes up to seven times the room of its text, and the usual buffer is 208 KiB.
constexpr std::size_t largest_script = 24'000;

struct Direction {
  std::string_view policy_type;
  std::string_view chain;
  std::string_view peers;
  std::string_view own_field;
  std::string_view peer_field;
};

constexpr Direction ingress{"Ingress", "ingress", "from", "daddr", "saddr"};
constexpr Direction egress{"Egress", "egress", "to", "saddr", "daddr"};

bool meets(const StringMap& labels, const Json& requirement) {
  const auto label = labels.find(text_at(requirement, {"key"}));
  const auto relation = text_at(requirement, {"operator"});
  if (is_one_of(relation, {"Exists", "DoesNotExist"}))
    return (label != labels.end()) == (relation == "Exists");
  const bool is_listed =
      label != labels.end() && std::ranges::count(strings_at(requirement, {"values"}), label->second) > 0;
  return is_listed == (relation == "In");
}

/// A selector that is absent selects all.
bool selects(const Json& selector, const StringMap& labels) {
  return std::ranges::includes(labels, string_map_at(selector, {"matchLabels"})) &&
         std::ranges::all_of(items_at(selector, {"matchExpressions"}),
                             [&](const Json& each) { return meets(labels, each); });
}

std::string_view family_of(IpVersion version) {
  return version == IpVersion::v4 ? "ip" : "ip6";
}

std::string set_of(const std::set<std::string>& elements) {
  return fmt::format("{{ {} }}", join(std::vector<std::string>{elements.begin(), elements.end()}, ", "));
}

/// The rules for one IP family.
class RuleWriter {
 public:
  RuleWriter(const PodNetwork& network, const std::string& node, IpVersion version, NodeRules& rules)
      : network_{network}, version_{version}, ip_{family_of(version)}, rules_{rules} {
    for (const auto& pod : network.pods) {
      if (address(pod).empty()) continue;
      all_.push_back(&pod);
      if (pod.node == node) own_.push_back(&pod);
    }
  }

  void write() {
    write_policies(ingress);
    write_policies(egress);
    for (const auto* pod : own_) write_host_ports(*pod);
  }

 private:
  /// Empty if it has none of this family.
  std::string address(const Endpoint& pod) const {
    const auto found = std::ranges::find(pod.addresses, version_, &net::IpAddress::version);
    return found == pod.addresses.end() ? "" : found->to_string();
  }

  std::string match(std::string_view field, const Endpoints& pods) const {
    std::set<std::string> addresses;
    for (const auto* pod : pods) addresses.insert(address(*pod));
    return fmt::format("{} {} {}", ip_, field, set_of(addresses));
  }

  void write_policies(const Direction& direction) {
    auto& chain = rules_[std::string{direction.chain}];
    Endpoints isolated;
    for (const auto& policy : network_.policies) {
      const auto& spec = value_at(policy, {"spec"});
      if (std::ranges::count(strings_at(spec, {"policyTypes"}), direction.policy_type) == 0) continue;
      const auto home = kube::namespace_of(policy);
      auto subjects = own_;
      std::erase_if(subjects, [&](const Endpoint* pod) {
        return pod->namespace_name != home || !selects(value_at(spec, {"podSelector"}), pod->labels);
      });
      if (subjects.empty()) continue;
      isolated.insert(isolated.end(), subjects.begin(), subjects.end());
      for (const auto& rule : items_at(spec, {direction.chain})) {
        const auto ports = port_matches(items_at(rule, {"ports"}), &direction == &ingress ? subjects : all_);
        for (const auto& peer : peer_matches(items_at(rule, {direction.peers}), home, direction.peer_field)) {
          for (const auto& port : ports)
            chain.push_back(fmt::format("{} {} {} accept", match(direction.own_field, subjects), peer, port));
        }
      }
    }
    if (isolated.empty()) return;

    // No pod can be kept from itself, as through a Service. And the control plane counts as each pod's own
    // node.
    std::set<std::string> loops;
    for (const auto* pod : isolated) loops.insert(fmt::format("{0} . {0}", address(*pod)));
    chain.push_back(fmt::format("{0} saddr . {0} daddr {1} accept", ip_, set_of(loops)));
    if (&direction == &ingress) {
      chain.push_back(fmt::format("{} saddr {} accept", ip_,
                                  address_of(HubAddress::control_plane, version_).to_string()));
    }
    chain.push_back(match(direction.own_field, isolated) + " drop");
  }

  Matches peer_matches(std::span<const Json> peers, const std::string& home, std::string_view field) const {
    if (peers.empty()) return {""};
    Matches matches;
    Endpoints pods;
    for (const auto& peer : peers) {
      if (const auto* block = find_at(peer, {"ipBlock"})) {
        if (auto text = block_match(*block, field)) matches.push_back(std::move(*text));
      } else {
        std::ranges::copy_if(all_, std::back_inserter(pods),
                             [&](const Endpoint* pod) { return is_peer(*pod, peer, home); });
      }
    }
    if (!pods.empty()) matches.push_back(match(field, pods));
    return matches;
  }

  bool is_peer(const Endpoint& pod, const Json& peer, const std::string& home) const {
    if (!selects(value_at(peer, {"podSelector"}), pod.labels)) return false;
    const auto* namespaces = find_at(peer, {"namespaceSelector"});
    if (namespaces == nullptr) return pod.namespace_name == home;
    const auto labels = network_.namespaces.find(pod.namespace_name);
    return labels != network_.namespaces.end() && selects(*namespaces, labels->second);
  }

  /// Nothing for a block of the other family, or one with a range that can be read in two ways, like
  /// 010.0.0.0/8.
  std::optional<std::string> block_match(const Json& block, std::string_view field) const {
    auto ranges = strings_at(block, {"except"});
    ranges.insert(ranges.begin(), text_at(block, {"cidr"}));
    std::vector<std::string> tests;
    for (const auto& text : ranges) {
      const auto range = net::IpRange::parse(text);
      if (!range || range->version() != version_) return std::nullopt;
      tests.push_back(fmt::format("{} {} {}{}", ip_, field, tests.empty() ? "" : "!= ", range->to_string()));
    }
    return join(tests, " ");
  }

  /// A port's name may stand for another number in each of the `destinations`.
  Matches port_matches(std::span<const Json> ports, const Endpoints& destinations) const {
    if (ports.empty()) return {""};
    Matches matches;
    for (const auto& each : ports) {
      const auto protocol = to_lower(text_at(each, {"protocol"}));
      if (const auto first = integer_at(each, {"port"})) {
        const auto last = integer_at(each, {"endPort"}).value_or(*first);
        matches.push_back(last == *first ? fmt::format("{} dport {}", protocol, last)
                                         : fmt::format("{} dport {}-{}", protocol, *first, last));
      } else if (text_at(each, {"port"}).empty()) {
        matches.push_back("meta l4proto " + protocol);
      } else if (const auto places = places_named(each, destinations); !places.empty()) {
        matches.push_back(fmt::format("{} daddr . {} dport {}", ip_, protocol, set_of(places)));
      }
    }
    return matches;
  }

  std::set<std::string> places_named(const Json& named, const Endpoints& pods) const {
    std::set<std::string> places;
    for (const auto* pod : pods) {
      for (const auto& port : pod->ports) {
        if (value_at(port, {"name"}) != value_at(named, {"port"}) ||
            value_at(port, {"protocol"}) != value_at(named, {"protocol"}))
          continue;
        places.insert(fmt::format("{} . {}", address(*pod), integer_at(port, {"containerPort"}).value_or(0)));
      }
    }
    return places;
  }

  void write_host_ports(const Endpoint& pod) {
    for (const auto& port : pod.ports) {
      const auto host_port = integer_at(port, {"hostPort"}).value_or(0);
      const auto host_ip = text_at(port, {"hostIP"});
      const auto place = net::IpAddress::parse(host_ip);
      if (host_port == 0 || (!host_ip.empty() && (!place || place->version() != version_))) continue;
      const net::SocketAddress target{net::IpAddress::of(address(pod)),
                                      static_cast<int>(integer_at(port, {"containerPort"}).value_or(0))};
      const bool is_everywhere = !place || is_one_of(place->to_string(), {"0.0.0.0", "::"});
      const auto* any_address = version_ == IpVersion::v4 ? "meta nfproto ipv4" : "ip6 daddr != ::1";
      const auto protocol = to_lower(text_at(port, {"protocol"}));
      const auto arrival = fmt::format(
          "{} {} dport {}", is_everywhere ? any_address : fmt::format("{} daddr {}", ip_, place->to_string()),
          protocol, host_port);
      rules_["host_ports"].push_back(fmt::format("{} dnat {} to {}", arrival, ip_, target.to_string()));
      // A UDP flow never ends, and would keep to an earlier pod. In a zone of the new pod's, it is a new
      // flow.
      const int zone = static_cast<unsigned char>(target.address.bytes().back()) + 1;
      if (protocol == "udp")
        rules_["zones"].push_back(fmt::format("{} ct original zone set {}", arrival, zone));
      // A pod that reaches its own host port would otherwise answer itself directly.
      rules_["hairpins"].push_back(fmt::format("{0} saddr {1} {0} daddr {1} masquerade", ip_, address(pod)));
    }
  }

  const PodNetwork& network_;
  IpVersion version_;
  std::string_view ip_;
  NodeRules& rules_;
  Endpoints all_;
  Endpoints own_;
};

}  // namespace

NodeRules rules_for(const PodNetwork& network, const std::string& node) {
  NodeRules rules{{"ingress", {}}, {"egress", {}}, {"host_ports", {}}, {"hairpins", {}}, {"zones", {}}};
  for (const auto version : {IpVersion::v4, IpVersion::v6}) RuleWriter{network, node, version, rules}.write();
  return rules;
}

/// Policies see a connection after a Service's address has been translated, and before its source is. What is
/// between a pod and its own node is not forwarded, and so always passes. Host ports answer on 127.0.0.1 too,
/// for which the node routes that address, and here keeps all others from it.
std::string firewall_base(const std::vector<net::IpRange>& service_ranges) {
  return R"(table inet slipway {
  chain to_egress {}
  chain to_ingress {}
  chain to_host_ports {}
  chain to_hairpins {}
  chain to_zones {}
  chain arriving_zones { type filter hook prerouting priority raw; meta l4proto udp fib daddr type local jump to_zones; }
  chain own_zones { type filter hook output priority raw; meta l4proto udp fib daddr type local jump to_zones; }
  chain loopback { type filter hook prerouting priority raw; iifname != "lo" ip daddr 127.0.0.0/8 drop; }
  chain arriving { type nat hook prerouting priority -99; fib daddr type local jump to_host_ports; }
  chain own { type nat hook output priority -99; fib daddr type local jump to_host_ports; }
  chain from_pod { type filter hook forward priority 10; ct state established,related accept; jump to_egress; }
  chain to_pod { type filter hook forward priority 11; ct state established,related accept; jump to_ingress; }
  chain leaving {
    type nat hook postrouting priority 101
    oifname != "lo" ip saddr 127.0.0.0/8 masquerade
    jump to_hairpins
  }
}
)" + guard_for_services(service_ranges);
}

std::string destination_in(const net::IpRange& range) {
  return fmt::format("{} daddr {}", family_of(range.version()), range.to_string());
}

/// Once a first packet has left untranslated, the kernel translates no later one of its connection.
/// kube-proxy drops such a packet too, but not before 1.33, and only if it has read the ServiceCIDRs before
/// its first rules.
std::string guard_for_services(const std::vector<net::IpRange>& service_ranges) {
  std::string drops;
  for (const auto& range : service_ranges) drops += destination_in(range) + " drop; ";
  return fmt::format(R"(table inet slipway {{
  chain untranslated {{ type filter hook postrouting priority filter; {}}}
}}
)",
                     drops);
}

std::vector<std::string> scripts_for(const NodeRules& rules, bool side) {
  std::vector<std::string> scripts(1);
  std::string turn;
  for (const auto& [name, lines] : rules) {
    const auto copy = fmt::format("{}_{:d}", name, side);
    scripts.back() += fmt::format("add chain inet slipway {0}\nflush chain inet slipway {0}\n", copy);
    for (const auto& line : lines) {
      if (scripts.back().size() + line.size() > largest_script) scripts.emplace_back();
      scripts.back() += fmt::format("add rule inet slipway {} {}\n", copy, line);
    }
    turn +=
        fmt::format("flush chain inet slipway to_{0}\nadd rule inet slipway to_{0} jump {1}\n", name, copy);
  }
  scripts.back() += turn;
  return scripts;
}

}  // namespace slipway::cluster
