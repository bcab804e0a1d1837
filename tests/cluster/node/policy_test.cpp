// NetworkPolicies on real nodes, against a model of what Kubernetes' documentation says.

#include <algorithm>
#include <random>

#include "slipway/base/parallel.hpp"
#include "slipway/net/socket/address.hpp"
#include "support/probe_fixture.hpp"

namespace slipway::test {
namespace {

struct ModelPod {
  std::string name;
  std::string home;
  std::string app;
  /// The number of its TCP port "main".
  int main_port;
  std::string address;
  std::string service;
};

/// About the label "app" of a pod, or a namespace's name.
struct ModelSelector {
  enum Kind { all, is, is_not, has_none } kind = all;
  std::string value;

  bool selects(const std::string& label) const {
    return kind == all || (kind != has_none && (label == value) == (kind == is));
  }

  std::string yaml(const std::string& key) const {
    if (kind == all) return "{}";
    if (kind == is) return fmt::format("{{matchLabels: {{{}: {}}}}}", key, value);
    return fmt::format("{{matchExpressions: [{{key: {}, operator: {}}}]}}", key,
                       kind == is_not ? fmt::format("NotIn, values: [{}]", value) : "DoesNotExist");
  }
};

struct ModelPeer {
  ModelSelector pods;
  std::optional<ModelSelector> namespaces;
  /// If there is one, the selectors do not count.
  std::string block;
  std::string except;

  bool covers(const ModelPod& pod, const std::string& policy_home) const {
    if (!block.empty()) return net::is_in_range(pod.address, block) && pod.address != except;
    return pods.selects(pod.app) && (namespaces ? namespaces->selects(pod.home) : pod.home == policy_home);
  }

  std::string yaml() const {
    if (!block.empty()) return fmt::format("{{ipBlock: {{cidr: {}, except: [{}/32]}}}}", block, except);
    return fmt::format("{{podSelector: {}, namespaceSelector: {}}}", pods.yaml("app"),
                       namespaces ? namespaces->yaml("kubernetes.io/metadata.name") : "null");
  }
};

struct ModelPort {
  enum Kind { any, one, range, named } kind;
  std::string protocol;
  int number;

  bool covers(const std::string& used, int port, const ModelPod& server) const {
    if (used != protocol) return false;
    if (kind == named) return used == "TCP" && port == server.main_port;
    return kind == any || port == number || (kind == range && port == number + 1);
  }

  std::string yaml() const {
    const std::array<std::string, 4> ports{"null", std::to_string(number),
                                           fmt::format("{}, endPort: {}", number, number + 1), "main"};
    return fmt::format("{{protocol: {}, port: {}}}", protocol, ports.at(kind));
  }
};

std::string list_yaml(const auto& items) {
  std::vector<std::string> texts;
  std::ranges::transform(items, std::back_inserter(texts), [](const auto& each) { return each.yaml(); });
  return "[" + join(texts, ", ") + "]";
}

struct ModelRule {
  bool is_ingress;
  std::vector<ModelPeer> peers;
  std::vector<ModelPort> ports;

  std::string yaml() const {
    return fmt::format("{{{}: {}, ports: {}}}", is_ingress ? "from" : "to", list_yaml(peers),
                       list_yaml(ports));
  }
};

struct Flow {
  const ModelPod& client;
  const ModelPod& server;
  std::string protocol;
  int port;
};

struct ModelPolicy {
  bool is_ingress;
  std::string home;
  ModelSelector subjects;
  std::vector<ModelRule> rules;

  bool isolates(const Flow& flow) const {
    const auto& pod = is_ingress ? flow.server : flow.client;
    return pod.home == home && subjects.selects(pod.app);
  }

  bool allows(const Flow& flow) const {
    const auto is_peer = [&](const ModelPeer& each) {
      return each.covers(is_ingress ? flow.client : flow.server, home);
    };
    const auto is_port = [&](const ModelPort& each) {
      return each.covers(flow.protocol, flow.port, flow.server);
    };
    return std::ranges::any_of(rules, [&](const ModelRule& rule) {
      return (rule.peers.empty() || std::ranges::any_of(rule.peers, is_peer)) &&
             (rule.ports.empty() || std::ranges::any_of(rule.ports, is_port));
    });
  }
};

bool passes(const Flow& flow, const std::vector<ModelPolicy>& policies) {
  const auto passes_side = [&](bool is_ingress) {
    bool is_isolated = false;
    for (const auto& policy : policies) {
      if (policy.is_ingress != is_ingress || !policy.isolates(flow)) continue;
      if (policy.allows(flow)) return true;
      is_isolated = true;
    }
    return !is_isolated;
  };
  return &flow.client == &flow.server || (passes_side(true) && passes_side(false));
}

std::string policy_yaml(const std::string& metadata, const std::string& spec) {
  return fmt::format(
      "---\n{{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {{{}}}, spec: {{{}}}}}\n",
      metadata, spec);
}

class Policies : public ProbeTest {
 protected:
  void start_pods() {
    std::string yaml = "{apiVersion: v1, kind: Namespace, metadata: {name: other}}\n";
    for (int index = 0; index < 6; ++index) {
      const auto& pod = pods.emplace_back(ModelPod{fmt::format("p{}", index), index < 3 ? "default" : "other",
                                                   index % 3 == 0 ? "a" : "b", 80 + (index % 3)});
      yaml += server_yaml(fmt::format("{{name: {0}, namespace: {1}, labels: {{id: {0}, app: {2}}}}}",
                                      pod.name, pod.home, pod.app),
                          index % 2 == 0 ? "slipway" : "slipway-2",
                          fmt::format("[{{name: main, containerPort: {}}}]", pod.main_port));
      yaml += fmt::format(R"(---
{{apiVersion: v1, kind: Service, metadata: {{name: {0}, namespace: {1}}}, spec: {{selector: {{id: {0}}}, ports: [
  {{name: t, port: 1081, targetPort: 81}}, {{name: u, port: 1081, targetPort: 81, protocol: UDP}}]}}}}
)",
                          pod.name, pod.home);
    }
    apply_and_wait(yaml);
    for (auto& pod : pods) {
      pod.address = kubectl({"get", "-n", pod.home, "pod", pod.name, "-o", "jsonpath={.status.podIP}"});
      pod.service = kubectl({"get", "-n", pod.home, "service", pod.name, "-o", "jsonpath={.spec.clusterIP}"});
    }
  }

  int below(int limit) { return static_cast<int>(random_() % limit); }

  ModelSelector any_selector(const char* one, const char* other) {
    return {static_cast<ModelSelector::Kind>(below(7) / 2), below(2) == 0 ? one : other};
  }

  ModelPeer any_peer() {
    if (below(3) == 0) {
      const auto& spared = pods.at(below(6)).address;
      return {.block = net::IpRange::around(net::IpAddress::of(spared), below(2) * 24).to_string(),
              .except = spared};
    }
    return {any_selector("a", "b"),
            below(2) == 0 ? std::optional{any_selector("default", "other")} : std::nullopt};
  }

  ModelPolicy any_policy() {
    ModelPolicy policy{below(2) == 0, below(2) == 0 ? "default" : "other", any_selector("a", "b")};
    for (int rules = below(3); rules > 0; --rules) {
      auto& rule = policy.rules.emplace_back(ModelRule{policy.is_ingress});
      for (int peers = below(3); peers > 0; --peers) rule.peers.push_back(any_peer());
      for (int ports = below(3); ports > 0; --ports) {
        rule.ports.push_back(
            {static_cast<ModelPort::Kind>(below(4)), below(3) == 0 ? "UDP" : "TCP", 80 + below(3)});
      }
    }
    return policy;
  }

  /// The flows that do otherwise than the model says.
  std::string deviations_from(const ModelPod& client, const std::vector<ModelPolicy>& policies) const {
    Words targets;
    std::vector<bool> expected;
    for (const auto& server : pods) {
      for (const auto* protocol : {"TCP", "UDP"}) {
        for (const int port : {80, 81, 82, 1081}) {
          expected.push_back(passes({client, server, protocol, port % 1000}, policies));
          targets.push_back(fmt::format("{} {} {} {}", to_lower(protocol),
                                        port > 1000 ? server.service : server.address, port,
                                        expected.back() ? 2000 : 300));
        }
      }
    }
    const auto answers = answers_to({named(), client.name, client.home}, targets);
    std::string deviations;
    for (std::size_t index = 0; index < targets.size(); ++index) {
      if ((answers.at(index) != "-") != expected[index])
        deviations += fmt::format("{} to {}: {}\n", client.name, targets[index], answers[index]);
    }
    return deviations;
  }

  std::vector<ModelPod> pods;

 private:
  std::mt19937 random_{18};  // NOLINT(cert-msc32-c,cert-msc51-cpp): a failure must repeat
};

TEST_F(Policies, RandomOnesHoldAsTheModelSays) {
  create_with_probe({"--nodes", "2"});
  start_pods();
  for (int round = 0; round < 10; ++round) {
    std::vector<ModelPolicy> policies;
    std::string yaml;
    for (int count = 0; count < 4; ++count) {
      const auto& policy = policies.emplace_back(any_policy());
      yaml += policy_yaml(fmt::format("name: n{}, namespace: {}", count, policy.home),
                          fmt::format("podSelector: {}, policyTypes: [{}], {}: {}",
                                      policy.subjects.yaml("app"), policy.is_ingress ? "Ingress" : "Egress",
                                      policy.is_ingress ? "ingress" : "egress", list_yaml(policy.rules)));
    }
    auto& relabelled = pods.at(below(6));
    relabelled.app = relabelled.app == "a" ? "b" : "a";
    kubectl({"label", "--overwrite", "-n", relabelled.home, "pod", relabelled.name, "app=" + relabelled.app});
    kubectl({"delete", "networkpolicies", "--all", "--all-namespaces"});
    apply_and_wait(yaml);
    std::vector<std::string> deviations(pods.size());
    ASSERT_TRUE(eventually([&] {
      parallel_for(pods.size(), pods.size(),
                   [&](std::size_t index) { deviations[index] = deviations_from(pods[index], policies); });
      return join(deviations, "").empty();
    })) << yaml
        << join(deviations, "");
  }
}

TEST_F(Policies, TheyHoldFromAPodsFirstPacketAlsoAmongHundreds) {
  create_with_probe({"--nodes", "2"});
  // The rules of these alone do not fit into one message to the kernel.
  std::string yaml = server_yaml("{name: server, labels: {app: server}}", "slipway");
  for (int port = 1000; port < 1500; ++port) {
    yaml += policy_yaml(
        fmt::format("name: n{}", port),
        fmt::format("podSelector: {{}}, ingress: [{{from: [{{podSelector: {{}}}}], ports: [{{port: {}}}]}}]",
                    port));
  }
  apply_and_wait(yaml);
  const auto server = field("pod/server", ".status.podIP");

  apply_and_wait(
      policy_yaml("name: in",
                  "podSelector: {matchLabels: {app: server}}, ingress: [{from: [{podSelector: {}}], ports: "
                  "[{protocol: UDP, port: 80, endPort: 81}]}]") +
      policy_yaml(
          "name: out",
          R"(podSelector: {}, policyTypes: [Egress], egress: [{ports: [{protocol: UDP, port: 81, endPort: 82}]},
    {to: [{namespaceSelector: {}, podSelector: {matchLabels: {k8s-app: kube-dns}}}], ports: [{protocol: UDP, port: 53}]}])"));
  kubectl({"cordon", "slipway"});
  EXPECT_THAT(
      output_of(fmt::format(
          "image: 'probe:1', args: [try, 'udp {0} 80 500', 'udp {0} 81 50000', 'udp {0} 82 500']", server)),
      testing::MatchesRegex("-\n10.244.1.[0-9]+\n-\n"));
  EXPECT_THAT(output_of("image: 'box:1', args: [sh, -c, 'until nslookup "
                        "kubernetes.default.svc.cluster.local; do sleep 1; done']"),
              HasSubstr("10.96.0.1\n"));
  EXPECT_EQ(from_hub(fmt::format("tcp {} 82", server)), "10.0.2.1");
}

}  // namespace
}  // namespace slipway::test
