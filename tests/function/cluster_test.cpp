#include <fmt/core.h>

#include "slipway/base/environment.hpp"
#include "slipway/function/deploy/client.hpp"
#include "support/cluster_fixture.hpp"
#include "support/function_project.hpp"
#include "support/node_fixture.hpp"

// What a control plane alone can show.
namespace slipway::test {
namespace {

using FuncCluster = ClusterTest;

std::string crd_in(const std::string& group, const std::string& version) {
  return fmt::format(R"(---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {{name: things.{0}}}
spec:
  group: {0}
  names: {{kind: Thing, plural: things}}
  scope: Namespaced
  versions: [{{name: {1}, served: true, storage: true, schema: {{openAPIV3Schema: {{type: object}}}}}}]
)",
                     group, version);
}

TEST_F(FuncCluster, ItsPlatformsDecideTheBuildAndTheMetadata) {
  REQUIRE_TOOLCHAIN("python");
  const std::string other = host_architecture() == "arm64" ? "amd64" : "arm64";
  apply(namespace_yaml("dapr-system") + crd_in("route.openshift.io", "v1") +
        crd_in("functions.dev", "v1alpha1") +
        fmt::format("---\n{{apiVersion: v1, kind: Node, metadata: {{name: a, labels: {{kubernetes.io/os: "
                    "linux, kubernetes.io/arch: {}}}}}}}",
                    other));
  ASSERT_TRUE(eventually([&] {
    return !get("/apis/functions.dev/v1alpha1").is_null() && !get("/apis/route.openshift.io/v1").is_null();
  }));
  const FunctionProject project{"python"};
  EXPECT_THAT(project.func({"build", "--base-image", "local"}).err,
              HasSubstr("cannot be built for linux/" + other));

  project.append("func.yaml", "build: {git: {url: 'https://example.com/a.git'}}\n");
  Words words{"deploy", "--dry-run", "--image", "example.com/a@sha256:" + std::string(64, 'a')};
  EXPECT_THAT(project.func(words).err, HasSubstr("the function operator"));
  words.emplace_back("--management-disabled");
  EXPECT_THAT(succeeding(project.func(words)),
              AllOf(HasSubstr("dapr.io/app-id: hello"), HasSubstr("app.openshift.io/runtime: python"),
                    HasSubstr("app.openshift.io/vcs-uri: https://example.com/a.git")));
}

TEST_F(FuncCluster, AUserWithRightsToDeploymentsAndServicesAloneGetsAlong) {
  apply(R"(
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: ana},
 rules: [{apiGroups: ["", apps], resources: [services, deployments], verbs: ["*"]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: ana},
 roleRef: {kind: Role, name: ana, apiGroup: rbac.authorization.k8s.io}, subjects: [{kind: User, name: ana}]}
)");
  auto connection = environment.connection();
  connection.impersonate.user = "ana";
  ProgressLog log;
  const auto functions =
      function::Client::with_built_in_deployers(std::make_shared<kube::Client>(connection), log.progress());
  function::Release release{
      .function = {.name = "hello", .runtime = "go", .variables = {{"A", "{{ secret:unseen:key }}"}}},
      .namespace_name = "default",
      .image = "a:1"};
  ASSERT_TRUE(
      eventually([&] { return error_of([&] { functions.check(release, "raw", deadline); }) == "no error"; }));
  EXPECT_TRUE(fails_at_timeout([&](Duration timeout) { functions.deploy(release, "raw", Deadline{timeout}); },
                               HasSubstr("no controller has taken up its Deployment")));

  const auto listed = functions.list("default", deadline);
  ASSERT_EQ(listed.size(), 1U);
  EXPECT_EQ(listed[0].ready, "Unknown");
  EXPECT_THAT(log.text(), HasSubstr("skipping Knative"));
  release.function.subscriptions = {{"default"}};
  EXPECT_THAT(error_of([&] { functions.check(release, "raw", deadline); }),
              AllOf(HasSubstr("has subscriptions"), HasSubstr("forbidden")));
  EXPECT_TRUE(functions.remove(release.ref(), deadline));
  EXPECT_TRUE(get("/api/v1/namespaces/default/services/hello").is_null());
}

}  // namespace
}  // namespace slipway::test
