#include <fmt/core.h>

#include "slipway/base/text/encoding.hpp"
#include "slipway/base/text/text.hpp"
#include "support/node_fixture.hpp"
#include "support/places.hpp"
#include "support/webhook.hpp"

namespace slipway::test {
namespace {

class Webhooks : public NodeTest {
 protected:
  void register_webhook(const std::string& place) {
    apply_and_wait(fmt::format(R"(
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {{name: test}}
webhooks:
  - name: test.slipway.dev
    sideEffects: None
    admissionReviewVersions: [v1]
    clientConfig: {{caBundle: {}, {}}}
    rules: [{{apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [CREATE, UPDATE]}}]
)",
                               to_base64(authority.certificate_pem), place));
  }

  static bool is_refused_with(const std::string& reason) {
    return eventually([&] {
      return contains(error_of([] { kubectl({"create", "configmap", "probe", "--dry-run=server"}); }),
                      reason);
    });
  }

  const net::Credential authority = net::make_authority("test");
  const net::Credential server =
      net::issue_certificate(authority, {"hook", {}, {"hook.default.svc", "localhost", "127.0.0.1"}});
  const std::string pem = scratch.write("server.pem", server.certificate_pem + server.key_pem);
  const Path program = slipway_program().parent_path() / "tests/webhook";
};

TEST_F(Webhooks, OneIsServedInAPodThatComesBackAfterARestart) {
  succeeding(slipway({"image", "pack", program, "--tag", "hook", "--cluster", "test", "--add",
                      pem + ":/server.pem", "--", "a pod", "/server.pem"}));
  apply_and_wait(R"(
{apiVersion: v1, kind: Pod, metadata: {name: hook, labels: {app: hook}}, spec: {containers: [{name: main, image: hook}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: hook}, spec: {selector: {app: hook}, ports: [{port: 443, targetPort: 8443}]}}
)");
  register_webhook("service: {namespace: default, name: hook}");
  EXPECT_TRUE(is_refused_with("refused by a pod"));

  succeeding(slipway({"cluster", "stop", "test", "--now"}));
  succeeding(slipway({"cluster", "start", "test"}));
  EXPECT_TRUE(is_refused_with("refused by a pod"));
}

TEST_F(Webhooks, OneIsServedOnTheHostOrOnTheClustersNetwork) {
  const HttpServer on_host{refusing_webhook("the host"), server};
  for (const auto* host : {"127.0.0.1", "localhost"}) {
    register_webhook(fmt::format("url: 'https://{}:{}/{}'", host, on_host.port(), host));
    EXPECT_TRUE(eventually([&] {
      return is_refused_with("refused by the host") &&
             on_host.requests().back().target.starts_with(fmt::format("/{}", host));
    }));
  }

  register_webhook("url: 'https://127.0.0.1:8443'");
  EXPECT_TRUE(is_refused_with("nothing answers at that address"));
  const Child visitor{slipway_command({"cluster", "exec", "test", "--", program, "a visitor", pem})};
  EXPECT_TRUE(is_refused_with("refused by a visitor"));
}

}  // namespace
}  // namespace slipway::test
