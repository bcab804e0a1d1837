// The metrics API's answers. Only a kubelet with cgroups has such figures, so a stand-in gives them here.
// tests/hosts/limits checks the same with a real one.

#include "slipway/cluster/node/metrics/api.hpp"
#include "slipway/kube/object.hpp"
#include "slipway/net/socket/sockets.hpp"
#include "support/basics.hpp"
#include "support/http_server.hpp"

namespace slipway::test {
namespace {

constexpr auto summary = R"({
  "node": {"cpu": {"time": "2026-01-02T03:04:05Z", "usageNanoCores": 250000000}, "memory": {"workingSetBytes": 1048576}},
  "pods": [
    {"podRef": {"uid": "1"}, "containers": [
      {"name": "main", "cpu": {"time": "2026-01-02T03:04:06Z", "usageNanoCores": 7}, "memory": {"workingSetBytes": 4096}}]},
    {"podRef": {"uid": "2"}, "containers": [
      {"name": "old", "cpu": {"usageNanoCores": 7}, "memory": {"workingSetBytes": 4096}},
      {"name": "new", "cpu": {}, "memory": {"workingSetBytes": 4096}}]},
    {"podRef": {"uid": "of a pod that has gone"}, "containers": [
      {"name": "main", "cpu": {"usageNanoCores": 7}, "memory": {"workingSetBytes": 4096}}]}]})";

class Metrics : public testing::Test {
 protected:
  Json ask(const std::string& path) {
    const net::IncomingRequest request{.method = "GET", .target = "/apis/metrics.k8s.io/v1beta1" + path};
    return parse_json(cluster::answer_metrics_request(client, request, Deadline{1min}).body);
  }

  HttpServer server{[](const HttpRequest& request) -> HttpReply {
    if (request.target.starts_with("/api/v1/nodes/slipway/proxy/stats/summary")) return {.body = summary};
    if (request.target.starts_with("/api/v1/nodes"))
      return {.body = R"({"items": [{"metadata": {"name": "slipway", "uid": "0"}}]})"};
    if (!request.target.starts_with("/api/v1/namespaces/shop/pods")) return {.body = R"({"items": []})"};
    return {
        .body =
            R"({"items": [{"metadata": {"name": "web", "namespace": "shop", "uid": "1", "labels": {"app": "web"}}},
                                  {"metadata": {"name": "starting", "namespace": "shop", "uid": "2"}}]})"};
  }};
  kube::Client client{{.server = server.url()}};
};

TEST_F(Metrics, ListsThePodsThatASelectorChoosesAndThatHaveAllTheirFigures) {
  EXPECT_EQ(ask("/namespaces/shop/pods?labelSelector=app+in+%28web%29"), parse_json(R"({
    "apiVersion": "metrics.k8s.io/v1beta1", "kind": "PodMetricsList", "metadata": {}, "items": [{
      "apiVersion": "metrics.k8s.io/v1beta1", "kind": "PodMetrics",
      "metadata": {"name": "web", "namespace": "shop", "labels": {"app": "web"}},
      "timestamp": "2026-01-02T03:04:06Z", "window": "10s",
      "containers": [{"name": "main", "usage": {"cpu": "7n", "memory": "4Ki"}}]}]})"));
  EXPECT_THAT(server.requests().front().target, HasSubstr("labelSelector=app%20in%20%28web%29"));
}

TEST_F(Metrics, GivesANodeAndRefusesWhatItLacks) {
  const auto node = ask("/nodes/slipway");
  EXPECT_EQ(value_at(node, {"usage"}), parse_json(R"({"cpu": "250000000n", "memory": "1024Ki"})"));
  EXPECT_EQ(integer_at(ask("/namespaces/other/pods/web"), {"code"}), 404);
  EXPECT_EQ(integer_at(ask("/namespaces/shop/secrets"), {"code"}), 404);
  EXPECT_EQ(integer_at(ask("/pods?watch=true"), {"code"}), 405);
}

TEST(MetricsServer, AnswersOnlyClientsOfItsAuthority) {
  const auto authority = net::make_authority("own");
  auto port = net::reserve_port();
  net::start_listening(port);
  const net::HttpServer server{
      std::move(port.socket), [](const net::IncomingRequest&) { return net::Response{200, {}, "{}"}; },
      net::TlsServer{net::issue_certificate(authority, {.common_name = "server", .hosts = {"127.0.0.1"}}),
                     authority.certificate_pem}};
  const auto ask_as = [&](const net::Credential& user) {
    kube::Client{{"https://127.0.0.1:" + std::to_string(port.number), authority.certificate_pem,
                  user.certificate_pem, user.key_pem}}
        .request({.method = "POST", .path = "/"}, Deadline{1min});
  };
  ask_as(net::issue_certificate(authority, {.common_name = "ours"}));
  EXPECT_THROW(ask_as(net::issue_certificate(net::make_authority("own"), {.common_name = "ours"})), Error);
  EXPECT_THROW(ask_as({}), Error);
}

}  // namespace
}  // namespace slipway::test
