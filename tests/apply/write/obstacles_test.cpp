#include <fmt/core.h>

#include <thread>

#include "slipway/base/text/encoding.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/cluster/control_plane.hpp"
#include "slipway/kube/discovery.hpp"
#include "slipway/net/socket/sockets.hpp"
#include "support/cluster_fixture.hpp"
#include "support/http_server.hpp"

namespace slipway::test {
namespace {

class Webhook : public ClusterTest {
 protected:
  /// It guards the ConfigMaps of the default namespace, and refuses them while it cannot be reached.
  std::string configuration() const {
    return fmt::format(R"(---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {{name: guard}}
webhooks:
  - name: guard.test.slipway.dev
    admissionReviewVersions: [v1]
    sideEffects: None
    namespaceSelector: {{matchLabels: {{kubernetes.io/metadata.name: default}}}}
    rules: [{{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [configmaps]}}]
    clientConfig: {{url: "https://127.0.0.1:{}", caBundle: {}}}
)",
                       port.number, to_base64(authority.certificate_pem));
  }

  void install_and_await_refusals() {
    apply(configuration());
    ASSERT_TRUE(eventually([&] {
      return client
                 .send({.method = "POST",
                        .path = "/api/v1/namespaces/default/configmaps",
                        .body = R"({"metadata":{"generateName":"probe"}})"},
                       deadline)
                 .status == 500;
    }));
  }

  static HttpReply allow(const HttpRequest& request) {
    return {
        .body = fmt::format(
            R"({{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","response":{{"uid":"{}","allowed":true}}}})",
            text_at(parse_json(request.body), {"request", "uid"})),
        .headers = {{"Content-Type", "application/json"}}};
  }

  net::Credential certificate() const {
    return net::issue_certificate(authority, {.common_name = "guard", .hosts = {"127.0.0.1"}});
  }

  /// Plays the kubelet: the webhook comes up when its Deployment exists.
  std::jthread serve_once_deployed(std::optional<HttpServer>& server) {
    return std::jthread{[this, &server] {
      if (!eventually([&] { return !get("/apis/apps/v1/namespaces/default/deployments/guard").is_null(); })) {
        return;
      }
      server.emplace(allow, certificate(), port.number);
    }};
  }

  net::ReservedPort port = net::reserve_port();
  net::Credential authority = net::make_authority("webhook");
};

TEST_F(Webhook, IsAppliedAfterWhatItWouldRefuse) {
  EXPECT_EQ(
      apply(configuration() + config_map_yaml("c")),
      "configmap/c created\nvalidatingwebhookconfiguration.admissionregistration.k8s.io/guard created\n");
}

TEST_F(Webhook, IsAwaitedWithoutHoldingBackItsOwnDeployment) {
  install_and_await_refusals();
  std::optional<HttpServer> server;
  const auto kubelet = serve_once_deployed(server);
  for (const bool dry_run : {true, false}) {
    EXPECT_EQ(apply(config_map_yaml("c") + deployment_yaml("guard"), {.dry_run = dry_run}),
              "configmap/c created\ndeployment.apps/guard created\n");
  }
}

TEST_F(Webhook, ThatMutatesIsNotHiddenByEarlierApplies) {
  const auto overwrite = [](const HttpRequest& request) {
    auto reply = allow(request);
    auto review = parse_json(reply.body);
    set_at(review, {"response", "patchType"}, Json("JSONPatch"));
    set_at(review, {"response", "patch"},
           Json(to_base64(R"([{"op":"add","path":"/data/a","value":"theirs"}])")));
    reply.body = to_json(review);
    return reply;
  };
  const HttpServer server{overwrite, certificate(), port.number};
  std::string input;
  for (int i = 0; i < 6; ++i) input += config_map_yaml(fmt::format("c{}", i), "{a: ours}");
  const auto expect_all_configured = [&] {
    ASSERT_TRUE(eventually([&] {
      return apply::apply_yaml(environment, input, {.dry_run = true}).summary() == "6 configured";
    }));
    EXPECT_EQ(apply::apply_yaml(environment, input).summary(), "6 configured");
  };
  apply(input);

  auto mutating = configuration();
  mutating.replace(mutating.find("Validating"), 10, "Mutating");
  mutating.replace(mutating.find("CREATE"), 6, "'*'");
  apply(mutating);
  expect_all_configured();
  EXPECT_EQ(text_at(config_map("c0"), {"data", "a"}), "theirs");
  remove(mutating);
  expect_all_configured();
  EXPECT_EQ(text_at(config_map("c0"), {"data", "a"}), "ours");
}

TEST_F(Webhook, ThatNeverAnswersIsNamedAtTheTimeout) {
  install_and_await_refusals();
  const auto attempt = [&](Duration timeout) {
    apply(config_map_yaml("c") + deployment_yaml("d"), {.timeout = timeout});
  };
  EXPECT_TRUE(fails_at_timeout(
      attempt,
      AllOf(HasSubstr("timed out after "), HasSubstr("failed calling webhook \"guard.test.slipway.dev\""),
            Not(HasSubstr("deployment.apps/d"))),
      2s));
  EXPECT_FALSE(get("/apis/apps/v1/namespaces/default/deployments/d").is_null());
}

TEST_F(Webhook, ThatHoldsBackANamespaceDelaysOnlyItsContent) {
  install_and_await_refusals();
  auto wider = configuration();
  wider.replace(wider.find("[configmaps]"), 12, "[namespaces]");
  wider.replace(wider.find("name: default"), 13, "name: shop");
  apply(wider);
  ASSERT_TRUE(eventually(
      [&] { return error_of([&] { apply(namespace_yaml("shop"), {.dry_run = true}); }) != "no error"; }));
  std::optional<HttpServer> server;
  const auto kubelet = serve_once_deployed(server);
  EXPECT_EQ(apply(config_map_yaml("c", "{}", "namespace: shop") + namespace_yaml("shop") +
                  deployment_yaml("guard")),
            "namespace/shop created\nconfigmap/c created\ndeployment.apps/guard created\n");
}

using AggregatedApi = ClusterTest;

TEST_F(AggregatedApi, ComesWithItsInstancesAndOutlastsThem) {
  const auto serve = [](const HttpRequest& request) -> HttpReply {
    const std::vector<std::pair<std::string, std::string>> json{{"Content-Type", "application/json"}};
    if (cut(request.target, "?").before == "/apis/sea.test/v1") {
      return {
          .body = R"({"kind":"APIResourceList","apiVersion":"v1","groupVersion":"sea.test/v1","resources":[
                  {"name":"octopi","kind":"Octopus","namespaced":false,"verbs":["get","patch","delete"]}]})",
          .headers = json};
    }
    if (request.method == "GET" || !request.target.starts_with("/apis/sea.test/v1/octopi/o")) {
      return {.status = 404};
    }
    return {.status = request.method == "PATCH" ? 201 : 200, .body = "{}", .headers = json};
  };
  const HttpServer server{serve, net::issue_certificate(net::make_authority("sea"), {.common_name = "sea"})};
  const auto input = fmt::format(R"(
{{apiVersion: sea.test/v1, kind: Octopus, metadata: {{name: o}}}}
---
{{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {{name: v1.sea.test}}, spec: {{group: sea.test,
  version: v1, groupPriorityMinimum: 100, versionPriority: 1, insecureSkipTLSVerify: true,
  service: {{namespace: default, name: sea, port: {}}}}}}}
---
{{apiVersion: v1, kind: Service, metadata: {{name: sea}}, spec: {{type: ExternalName, externalName: localhost}}}})",
                                 server.port());
  for (const bool dry_run : {true, false}) {
    EXPECT_EQ(apply(input, {.dry_run = dry_run}),
              "service/sea created\napiservice.apiregistration.k8s.io/v1.sea.test "
              "created\noctopus.sea.test/o created\n");
  }
  ASSERT_TRUE(eventually(
      [&] { return kube::Discovery::fetch(client, deadline).find("sea.test/v1", "Octopus") != nullptr; }));
  EXPECT_EQ(remove(input),
            "octopus.sea.test/o deleted\napiservice.apiregistration.k8s.io/v1.sea.test deleted\nservice/sea "
            "deleted\n");
}

TEST(GoAway, LosesNoWrite) {
  const cluster::ControlPlane cluster{
      {.controllers = cluster::Controllers::none, .apiserver_args = {"--goaway-chance=0.02"}}};
  std::string input;
  for (int i = 0; i < 500; ++i) input += config_map_yaml(fmt::format("c{}", i));
  EXPECT_EQ(apply::apply_yaml(cluster, input).summary(), "500 created");
}

TEST(DefaultAccount, IsAwaitedForAPodInANewNamespace) {
  const cluster::ControlPlane cluster;
  const auto input = namespace_yaml("new") +
                     "---\n{apiVersion: v1, kind: Pod, metadata: {name: p, namespace: new}, spec: "
                     "{containers: [{name: a, image: a}]}}";
  EXPECT_EQ(apply::apply_yaml(cluster, input).summary(), "2 created");

  const std::string with_own_account =
      "{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {serviceAccountName: own, containers: [{name: "
      "a, image: a}]}}\n"
      "---\n{apiVersion: v1, kind: ServiceAccount, metadata: {name: own}}";
  for (const bool dry_run : {true, false}) {
    EXPECT_EQ(apply::apply_yaml(cluster, with_own_account, {.dry_run = dry_run}).summary(), "2 created");
  }
}

/// A stand-in that serves ConfigMaps alone, as `handler` says.
HttpServer::Handler with_config_maps(HttpServer::Handler handler) {
  return [handler = std::move(handler)](const HttpRequest& request) -> HttpReply {
    if (request.target == "/api") return {.body = R"({"versions":["v1"]})"};
    if (request.target == "/apis") return {.body = "{}"};
    if (request.target == "/api/v1") {
      return {.body = R"({"resources":[{"name":"configmaps","kind":"ConfigMap","namespaced":true}]})"};
    }
    return handler(request);
  };
}

/// Creates a ConfigMap whose name is taken at first, and whose reads all end with `read_status`.
std::string create_after_refusal(const std::string& message, int read_status) {
  const auto refusal =
      R"({"kind":"Status","code":409,"reason":"AlreadyExists","message":")" + message + "\"}";
  const auto write = HttpServer::in_turn(
      {{.status = 409, .body = refusal}, {.status = 201, .body = R"({"metadata":{"name":"c"}})"}});
  const HttpServer server{with_config_maps([&](const HttpRequest& request) {
    return request.method == "GET" ? HttpReply{.status = read_status} : write(request);
  })};
  return lines_of(apply::apply_yaml(kube::Endpoint{{.server = server.url()}}, config_map_yaml("c"),
                                    {.policy = apply::WritePolicy::create_only}));
}

TEST(TakenName, IsCreatedIfItsObjectWentMeanwhile) {
  EXPECT_EQ(create_after_refusal("c already exists", 404), "configmap/c created\n");
}

TEST(TakenName, CountsForAnObjectThatMayNotBeReadUnlessThatIsGoing) {
  EXPECT_EQ(create_after_refusal("c already exists", 403), "configmap/c unchanged\n");
  EXPECT_EQ(create_after_refusal("object is being deleted: c already exists", 403), "configmap/c created\n");
}

TEST(LostReply, IsReportedAsUnknown) {
  const HttpServer server{with_config_maps([](const HttpRequest& request) -> HttpReply {
    if (request.method == "GET") return {.status = 404};
    if (contains(request.target, "/late?")) return {.status = 504};
    return {.status = 201, .body = "{}", .hang_up = contains(request.target, "/lost?")};
  })};
  try {
    apply::apply_yaml(kube::Endpoint{{.server = server.url()}},
                      config_map_yaml("lost") + config_map_yaml("late") + config_map_yaml("fine"));
    ADD_FAILURE() << "the apply succeeded";
  } catch (const apply::Incomplete& failure) {
    EXPECT_EQ(lines_of(failure.report()),
              "configmap/lost unknown\nconfigmap/late unknown\nconfigmap/fine created\n");
  }
}

}  // namespace
}  // namespace slipway::test
