#include <fmt/core.h>

#include <atomic>
#include <thread>

#include "slipway/base/parallel.hpp"
#include "slipway/cluster/named_cluster.hpp"
#include "slipway/kube/discovery.hpp"
#include "slipway/kube/object.hpp"
#include "slipway/kube/watch.hpp"
#include "support/cluster_fixture.hpp"
#include "support/http_server.hpp"

namespace slipway::test {
namespace {

using RealServer = ClusterTest;

const kube::Resource config_maps{"", "v1", "ConfigMap", "configmaps", true};

Json identity_of(const kube::Connection& connection) {
  const auto review = kube::Client{connection}.request(
      {.method = "POST", .path = "/apis/authentication.k8s.io/v1/selfsubjectreviews", .body = "{}"},
      Deadline{1min});
  return value_at(review, {"status", "userInfo"});
}

TEST_F(RealServer, AcceptsEveryWayToAuthenticate) {
  const auto admin = environment.connection();
  EXPECT_EQ(text_at(identity_of(admin), {"username"}), "admin");

  apply("{apiVersion: v1, kind: ServiceAccount, metadata: {name: robot}}");
  const auto issued = client.request(
      {.method = "POST", .path = "/api/v1/namespaces/default/serviceaccounts/robot/token", .body = "{}"},
      deadline);
  EXPECT_EQ(text_at(identity_of({.server = admin.server,
                                 .ca_pem = admin.ca_pem,
                                 .token = text_at(issued, {"status", "token"})}),
                    {"username"}),
            "system:serviceaccount:default:robot");
  // A GET, as every command starts with. The server hangs up after a 401, which can cut a request's body off.
  kube::Client stranger{{.server = admin.server, .ca_pem = admin.ca_pem, .token = "wrong"}};
  EXPECT_THAT(error_of([&] { stranger.request({.path = "/api"}, deadline); }), HasSubstr("log in again"));

  Json reply = parse_json(R"({"apiVersion":"client.authentication.k8s.io/v1","kind":"ExecCredential"})");
  set_at(reply, {"status"},
         JsonObject{{"clientCertificateData", admin.certificate_pem}, {"clientKeyData", admin.key_pem}});
  const kube::ExecPlugin plugin{.command = "cat", .arguments = {scratch.write("reply", to_json(reply))}};
  EXPECT_EQ(
      text_at(identity_of({.server = admin.server, .ca_pem = admin.ca_pem, .exec = plugin}), {"username"}),
      "admin");

  auto other = admin;
  other.impersonate = {
      .user = "jo", .uid = "7", .groups = {"a", "b"}, .extra = {{"example.com/team", {"x", "y"}}}};
  EXPECT_EQ(
      identity_of(other),
      parse_json(
          R"({"username":"jo","uid":"7","groups":["a","b","system:authenticated"],"extra":{"example.com/team":["x","y"]}})"));
}

TEST_F(RealServer, IsReachedThroughAProxyAndUnderAnotherName) {
  const auto authority = net::make_authority("proxy");
  const HttpServer proxy{HttpServer::in_turn({{.status = 200}}),
                         net::issue_certificate(authority, {"proxy", {}, {"127.0.0.1"}})};
  auto connection = environment.connection();
  connection.ca_pem += authority.certificate_pem;
  {
    const ScopedVariable ignored_for_loopback{"HTTPS_PROXY", proxy.url()};
    identity_of(connection);
    EXPECT_THAT(proxy.requests(), IsEmpty());
  }
  connection.proxy_url = proxy.url();
  connection.tls_server_name = "kubernetes.default";
  EXPECT_EQ(text_at(identity_of(connection), {"username"}), "admin");
  EXPECT_EQ("https://" + proxy.requests().at(0).target, connection.server);
  connection.tls_server_name = "wrong.test";
  EXPECT_THAT(error_of([&] { identity_of(connection); }), HasSubstr("cannot trust"));
}

TEST_F(RealServer, ConcurrentRequestsShareOneConnection) {
  const HttpServer proxy{HttpServer::in_turn({{.status = 200}})};
  auto connection = environment.connection();
  connection.proxy_url = proxy.url();
  kube::Client shared{connection};
  parallel_for(200, 32, [&](std::size_t) { shared.request({.path = "/version"}, deadline); });
  EXPECT_EQ(proxy.requests().size(), 1);
}

TEST_F(RealServer, ListsInPagesAndDiscoversNewKinds) {
  std::string input;
  for (int i = 0; i < 7; ++i) input += config_map_yaml(fmt::format("c{}", i));
  apply(input);
  EXPECT_EQ(client.list({config_maps, "default"}, deadline, {.page_size = 2}).items.size(), 7);
  EXPECT_FALSE(client.list({config_maps, "default"}, deadline, {.enough = 3, .page_size = 2}).complete);

  for (int i = 0; i < 2; ++i) {  // the second answer is a 304
    const auto discovery = kube::Discovery::fetch(client, deadline);
    EXPECT_EQ(discovery.find("apps/v1", "Deployment")->plural, "deployments");
    EXPECT_EQ(discovery.find("test.slipway.dev/v1", "Widget"), nullptr);
  }
  apply(crd_yaml("Widget"));
  EXPECT_NE(kube::Discovery::fetch(client, deadline).find("test.slipway.dev/v1", "Widget"), nullptr);
}

TEST_F(RealServer, CarriesMoreWatchesThanOneConnectionDoes) {
  constexpr std::size_t watches = 150;
  std::atomic<std::size_t> listening = 0;
  std::atomic<std::size_t> told = 0;
  const std::jthread writer{[&] {
    eventually([&] { return listening == watches; });
    client.request(
        {.method = "POST", .path = config_maps.path("default"), .body = R"({"metadata":{"name":"news"}})"},
        deadline);
  }};
  parallel_for(watches, watches, [&](std::size_t) {
    kube::watch(client, {config_maps, "default"}, deadline, [&](const kube::WatchEvent& event) {
      ++(event.objects.empty() ? listening : told);
      return event.objects.empty();
    });
  });
  EXPECT_EQ(told, watches);
}

TEST(RealWatch, OutlastsARestartOfTheServer) {
  const auto named = cluster::NamedCluster::create("restarted", {.controllers = cluster::Controllers::none});
  kube::Client client{named.connection()};
  std::jthread restarter;
  std::string seen;
  kube::watch(client, {config_maps, "default"}, Deadline{2min}, [&](const kube::WatchEvent& event) {
    if (!restarter.joinable()) {
      restarter = std::jthread{[&] {
        named.stop();
        named.start();
        apply::apply_yaml(named, config_map_yaml("after"));
      }};
    }
    if (!event.objects.empty()) seen = kube::name_of(event.objects[0]);
    return seen.empty();
  });
  EXPECT_EQ(seen, "after");
}

}  // namespace
}  // namespace slipway::test
