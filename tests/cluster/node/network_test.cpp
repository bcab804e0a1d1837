#include "slipway/net/socket/sockets.hpp"
#include "support/background.hpp"
#include "support/probe_fixture.hpp"

namespace slipway::test {
namespace {

using Network = ProbeTest;

std::string service_yaml(const std::string& name, const std::string& spec) {
  return fmt::format(
      "---\n{{apiVersion: v1, kind: Service, metadata: {{name: {}}}, spec: {{selector: {{app: server}}, "
      "{}}}}}\n",
      name, spec);
}

std::string target_of(const cluster::ServicePort& port) {
  return fmt::format("{} 127.0.0.1 {}", to_lower(to_string(port.protocol)), cut(port.address, ":").after);
}

TEST_F(Network, HostPortsNodePortsAndLoadBalancersLeadToPods) {
  const auto one = net::reserve_port();
  const auto other = net::reserve_port();
  create_with_probe({"--nodes", "2", "--publish", fmt::format("{}:30080", one.number), "--publish",
                     fmt::format("127.0.0.1:{}:30080/udp", one.number), "--publish",
                     fmt::format("{}:8000", other.number), "--publish",
                     fmt::format("{}:8002/udp", other.number)});
  apply_and_wait(
      server_yaml(
          "{name: server, labels: {app: server}}", "slipway-2",
          "[{containerPort: 80, hostPort: 8000}, {containerPort: 81, hostPort: 8001, protocol: UDP}]") +
      server_yaml("{name: client}", "slipway", "[{containerPort: 80, hostPort: 8000}]") +
      service_yaml("any",
                   "type: LoadBalancer, ports: [{name: t, port: 80, nodePort: 30080}, {name: u, port: 80, "
                   "nodePort: 30080, protocol: UDP}]") +
      service_yaml("local",
                   "type: NodePort, externalTrafficPolicy: Local, ports: [{port: 80, nodePort: 30081}]"));

  EXPECT_EQ(from_pod("client", "tcp 10.244.1.1 8000"), field("pod/client", ".status.podIP"));
  EXPECT_EQ(from_hub("udp 10.244.1.1 8001"), "10.0.2.1");
  EXPECT_EQ(from_pod("server", "tcp 10.244.1.1 8000"), "10.244.1.1");
  EXPECT_EQ(nodes().exec("slipway-2", {"curl", "-s", "--http0.9", "127.0.0.1:8000"}).output, "10.244.1.1");
  EXPECT_EQ(from_hub("tcp 10.244.0.1 30080"), "10.244.0.1");
  EXPECT_EQ(from_hub("tcp 10.244.1.1 30080"), "10.244.1.1");
  EXPECT_EQ(from_hub("tcp 10.244.1.1 30081"), "10.0.2.1");
  EXPECT_EQ(slipway({"cluster", "exec", "test", "--", program(), "try", "tcp 10.244.0.1 30081 300"}).out,
            "-\n");

  for (const auto* protocol : {"tcp", "udp"})
    EXPECT_EQ(from_host(fmt::format("{} 127.0.0.1 {}", protocol, one.number)), "10.244.0.1");
  EXPECT_EQ(from_host(fmt::format("tcp 127.0.0.1 {}", other.number)), "10.0.2.4");

  // One flow, which begins before its first pod and outlasts that.
  const auto flow = net::make_socket(AF_INET, SOCK_DGRAM);
  ASSERT_TRUE(net::connect_tcp(flow, {net::IpAddress::of("127.0.0.1"), other.number}, Deadline{1min}));
  const auto is_answered = [&] {
    std::array<char, 64> stale{};
    while (recv(flow.get(), stale.data(), stale.size(), MSG_DONTWAIT) > 0) continue;
    write_all(flow.get(), "?");
    return wait_readable(flow.get(), Deadline{300ms});
  };
  for (int pod = 0; pod < 2; ++pod) {
    EXPECT_TRUE(eventually(std::not_fn(is_answered)));
    apply_and_wait(
        server_yaml("{name: brief}", "slipway", "[{containerPort: 80, hostPort: 8002, protocol: UDP}]"));
    EXPECT_TRUE(eventually(is_answered));
    kubectl({"delete", "pod", "brief"});
  }
  EXPECT_THAT(slipway({"run", "--node", "--publish", fmt::format("{}:80", other.number), "--", "true"}).err,
              HasSubstr(fmt::format("the host's port {} is in use", other.number)));

  const auto ports = nodes().ports();
  ASSERT_EQ(ports.size(), 2);
  for (const auto& port : ports) EXPECT_EQ(from_host(target_of(port)), "10.0.2.4");
  EXPECT_EQ(parse_json(succeeding(slipway({"cluster", "ports", "test", "-o", "json"}))).at("ports").at(0),
            Json(JsonObject{{"namespace", "default"},
                            {"service", "any"},
                            {"port", 80},
                            {"protocol", "TCP"},
                            {"address", ports[0].address}}));
  EXPECT_EQ(answers_to({named(), "client"},
                       {fmt::format("tcp 10.0.2.5 {} 300", cut(named().registry(), ":").after)})
                .at(0),
            "-");

  apply_and_wait(
      "{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: closed}, spec: {podSelector: "
      "{}}}");
  EXPECT_TRUE(
      eventually([&] { return run({program(), "try", target_of(ports[0]) + " 1000"}).out == "-\n"; }));
  kubectl({"delete", "service", "any"});
  EXPECT_TRUE(eventually([&] {
    return !net::dial("127.0.0.1", std::stoi(std::string{cut(ports[0].address, ":").after}), Deadline{1min});
  }));
}

TEST_F(Network, AConnectionThatComesBeforeItsServicesRulesWaitsForThem) {
  create_with_probe({});
  // kube-proxy has a guard of its own, but only if it has read the ServiceCIDRs before its first rules.
  kubectl({"patch", "clusterrole", "system:node-proxier", "--type=merge", "-p", R"({
    "metadata": {"annotations": {"rbac.authorization.kubernetes.io/autoupdate": "false"}},
    "rules": [{"apiGroups": ["", "discovery.k8s.io"], "resources": ["nodes", "services", "endpointslices"],
               "verbs": ["get", "list", "watch"]}]})"});
  succeeding(slipway({"cluster", "stop", "test"}));
  succeeding(slipway({"cluster", "start", "test"}));
  ASSERT_EQ(
      run({component("kubectl"), "auth", "can-i", "list", "servicecidrs", "--as=system:kube-proxy"}).out,
      "no\n");
  // With its endpoint there beforehand, kube-proxy has no reason to refuse the Service's connections.
  apply_and_wait(server_yaml("{name: server}", "slipway"));
  const auto server = field("pod/server", ".status.podIP");
  ASSERT_EQ(from_hub("tcp " + server + " 80"), "10.0.2.1");
  apply_and_wait(fmt::format(R"(
{{apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, metadata: {{name: late, labels: {{kubernetes.io/service-name: late}}}},
 addressType: IPv4, endpoints: [{{addresses: [{}]}}], ports: [{{port: 80}}]}}
---
{{apiVersion: v1, kind: Pod, metadata: {{name: client}}, spec: {{restartPolicy: Never, containers: [
  {{name: main, image: 'probe:1', args: [try, tcp 10.96.0.77 80 240000]}}]}}}}
)",
                             server));
  const auto client = field("pod/client", ".status.podIP");

  const auto caller = [](Words place) {
    place.insert(place.end(), {"--", "curl", "-sSv", "--http0.9", "--noproxy", "*", "-w",
                               "connections: %{num_connects}", "10.96.0.77"});
    return slipway_command(place);
  };
  const Background hub{caller({"cluster", "exec", "test"})};
  const Background node{caller({"cluster", "node", "exec", "test", "slipway"})};
  ASSERT_TRUE(hub.says("Trying") && node.says("Trying"));
  apply_and_wait(R"(
{apiVersion: v1, kind: Service, metadata: {name: late}, spec: {clusterIP: 10.96.0.77, ports: [{port: 80}]}}
)");
  for (const auto* each : {&hub, &node}) {
    ASSERT_TRUE(each->says("connections: "));
    EXPECT_THAT(each->output(), HasSubstr("connections: 1"));
  }
  EXPECT_EQ(trim(kubectl({"logs", "--follow", "client"})), client);
}

TEST_F(Network, BothFamiliesWorkInRangesOfTheUsers) {
  create_with_probe({"--nodes", "2", "--ip-family", "dual", "--pod-range", "172.20.0.0/22", "--service-range",
                     "172.21.0.0/24"});
  apply_and_wait(server_yaml("{name: server, labels: {app: server}}", "slipway-2",
                             "[{containerPort: 80, hostPort: 8000}]") +
                 server_yaml("{name: client}", "slipway") +
                 service_yaml("both", "ipFamilyPolicy: RequireDualStack, ports: [{port: 80}]"));
  EXPECT_EQ(field("node/slipway-2", ".spec.podCIDRs"), R"(["172.20.1.0/24","fd00:10:244:1::/64"])");
  for (const int family : {0, 1}) {
    const auto client = field("pod/client", fmt::format(".status.podIPs[{}].ip", family));
    EXPECT_THAT(client, StartsWith(family == 0 ? "172.20.0." : "fd00:10:244::"));
    EXPECT_EQ(
        from_pod("client", fmt::format("tcp {} 80",
                                       field("service/both", fmt::format(".spec.clusterIPs[{}]", family)))),
        client);
    EXPECT_EQ(from_pod("client", family == 0 ? "tcp 172.20.1.1 8000" : "tcp fd00:10:244:1::1 8000"), client);
  }
  apply_and_wait(
      R"({apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: six}, spec: {podSelector: {},
    ingress: [{from: [{ipBlock: {cidr: 'fd00:10:244::/64'}}], ports: [{port: 80}]}]}})");
  const auto six = field("pod/server", ".status.podIPs[1].ip");
  const Words targets{fmt::format("tcp {} 80 300", field("pod/server", ".status.podIP")),
                      fmt::format("tcp {} 81 300", six), fmt::format("tcp {} 80 2000", six)};
  EXPECT_TRUE(eventually([&] {
    return testing::Value(answers_to({named(), "client"}, targets), ElementsAre("-", "-", Not("-")));
  }));
}

TEST_F(Network, OneOfIpv6AloneHasNamesAndReachesAPeersApiServer) {
  create({"--ip-family", "ipv6", "--network", "fleet"});
  succeeding(slipway({"cluster", "create", "peer", "--network", "fleet", "--controllers", "none"}));
  succeeding(slipway({"cluster", "create", "stranger", "--network", "other", "--controllers", "none"}));
  apply_and_wait(web_yaml("LoadBalancer"));
  EXPECT_EQ(fetch("http://web.default.svc"), "hello");
  EXPECT_TRUE(eventually(
      [] { return run({"curl", "-s", "--noproxy", "*", nodes().ports().at(0).address}).out == "hello"; }));

  Words pack{"image", "pack", component("kubectl"), "--tag", "kubectl:1", "--cluster", "test"};
  for (const std::string name : {"peer", "stranger"}) {
    pack.insert(
        pack.end(),
        {"--add",
         scratch.write(name, succeeding(slipway({"cluster", "kubeconfig", name, "--internal"}))) + ":/"});
  }
  succeeding(slipway(pack));
  EXPECT_EQ(output_of("image: 'kubectl:1', args: [get, --raw, /livez]"), "ok");
  EXPECT_EQ(output_of("image: 'kubectl:1', args: [--kubeconfig=/peer, get, --raw, /livez]"), "ok");
  EXPECT_NE(slipway({"cluster", "exec", "test", "--", "kubectl", "--kubeconfig", scratch / "stranger", "get",
                     "--raw", "/livez"})
                .code,
            0);
}

TEST_F(Network, AnEditOfTheCorefileTakesEffectAndABadOneDoesNoHarm) {
  create();
  const auto lookup = [](const std::string& name) {
    return slipway({"cluster", "exec", "test", "--", "getent", "ahostsv4", name}).out;
  };
  const auto set_corefile = [](const std::string& text) {
    kubectl({"patch", "-n", "kube-system", "configmap", "coredns", "-p",
             to_json(JsonObject{
                 {"data", JsonObject{{"Corefile", text}, {"more", "192.0.2.7 db.example.test"}}}})});
  };
  auto corefile =
      kubectl({"get", "-n", "kube-system", "configmap", "coredns", "-o", "jsonpath={.data.Corefile}"});
  set_corefile(corefile.insert(corefile.find("    forward"),
                               "    hosts /etc/coredns/more {\n fallthrough\n }\n    reload\n"));
  EXPECT_TRUE(eventually([&] { return lookup("db.example.test.").starts_with("192.0.2.7"); }));
  EXPECT_THAT(lookup("kube-dns.kube-system.svc"), StartsWith("10.96.0.10"));

  set_corefile(".:53 {\n nonsense\n}\n");
  EXPECT_TRUE(
      eventually([] { return contains(read_file(named().directory() / "coredns.log"), "nonsense"); }));
  EXPECT_THAT(lookup("db.example.test."), StartsWith("192.0.2.7"));
  named().stop({.grace = 0s});
  named().start();
  EXPECT_THAT(lookup("kube-dns.kube-system.svc"), StartsWith("10.96.0.10"));
}

class IngressAddon : public NodeTest {
 protected:
  void SetUp() override {
    component("traefik");  // while the test is still on the host's network
    HostTest::SetUp();
  }
};

TEST_F(IngressAddon, ServesIngressesAndRoutes) {
  const auto port = net::reserve_port();
  const auto real = real_data("manifests");
  const auto definitions = real
                               ? fmt::format("{{kustomize: '{}'}}", (*real / "gateway-api-standard").string())
                               : scratch.write("crds.yaml", gateway_definitions());
  create(
      {"--publish", fmt::format("{}:80", port.number), "--timeout", "5m", "--config",
       scratch.write("slipway.yaml",
                     fmt::format("{{version: 1, addons: [ingress, {{name: gateway-api, manifests: [{}]}}]}}",
                                 definitions))});
  apply_and_wait(web_yaml() + R"(---
{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: web}, spec: {rules: [{host: ingress.test,
  http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}}]}}
---
{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: web}, spec: {hostnames: [route.test],
  parentRefs: [{group: gateway.networking.k8s.io, kind: Gateway, name: traefik, namespace: traefik}],
  rules: [{matches: [{path: {type: PathPrefix, value: /}}], backendRefs: [{group: '', kind: Service, name: web, port: 80, weight: 1}]}]}})");
  for (const auto& address : {fmt::format("127.0.0.1:{}", port.number), nodes().ports().at(0).address}) {
    for (const std::string host : {"ingress.test", "route.test"}) {
      EXPECT_TRUE(eventually([&] {
        return run({"curl", "-s", "--noproxy", "*", "-H", "Host: " + host, address}).out == "hello";
      })) << host
          << " at " << address;
    }
  }
  succeeding(slipway({"cluster", "addon", "disable", "test", "ingress"}));
  EXPECT_THAT(nodes().ports(), IsEmpty());
}

}  // namespace
}  // namespace slipway::test
