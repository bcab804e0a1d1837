#include <fmt/core.h>

#include <thread>

#include "slipway/base/text/text.hpp"
#include "slipway/cluster/control_plane.hpp"
#include "slipway/kube/object.hpp"
#include "support/cluster_fixture.hpp"
#include "support/programs.hpp"

namespace slipway::test {
namespace {

class Apply : public ClusterTest {
 protected:
  /// By the server's own count.
  std::int64_t config_map_applies() {
    std::int64_t total = 0;
    const auto metrics = client.send({.path = "/metrics", .accept = "text/plain"}, deadline).body;
    for (const auto line : split(metrics, '\n')) {
      if (line.starts_with("apiserver_request_total{") && contains(line, "resource=\"configmaps\"") &&
          contains(line, "verb=\"APPLY\"")) {
        total += parse_integer(cut(line, "} ").after).value();
      }
    }
    return total;
  }
};

std::string many_config_maps(int count) {
  std::string yaml;
  for (int i = 0; i < count; ++i) yaml += config_map_yaml(fmt::format("c{}", i), "{a: b}");
  return yaml;
}

TEST_F(Apply, TakesInputInAnyOrderAndReportsItByStage) {
  const auto input =
      "{apiVersion: v1, kind: Pod, metadata: {name: p, namespace: shop}, spec: {priorityClassName: high, "
      "containers: [{name: a, image: a}]}}\n" +
      instance_yaml("Widget", "w", "{}", "namespace: shop") + config_map_yaml("c", "{}", "namespace: shop") +
      "---\n{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high, namespace: "
      "ignored}, value: 5}\n" +
      crd_yaml("Widget") + namespace_yaml("shop") +
      "---\n{apiVersion: v1, kind: PersistentVolume, metadata: {name: v}, spec: {accessModes: "
      "[ReadWriteOnce], "
      "capacity: {storage: 1Gi}, hostPath: {path: /v}}}\n";
  EXPECT_EQ(apply::apply_yaml(environment, input, {.dry_run = true}).summary(), "7 created");
  EXPECT_EQ(
      apply(input),
      "customresourcedefinition.apiextensions.k8s.io/widgets.test.slipway.dev created\nnamespace/shop "
      "created\n"
      "priorityclass.scheduling.k8s.io/high created\npersistentvolume/v created\nconfigmap/c created\npod/p "
      "created\nwidget.test.slipway.dev/w created\n");
  EXPECT_EQ(apply::apply_yaml(environment, input).summary(), "7 unchanged");
}

TEST_F(Apply, ANewFieldWorksTogetherWithItsChangedDefinition) {
  apply(crd_yaml("Widget") + instance_yaml("Widget", "w", "{size: 1}"));
  const auto newer = instance_yaml("Widget", "w", "{colour: red}") +
                     crd_yaml("Widget", "{size: {type: integer}, colour: {type: string}}");
  EXPECT_EQ(apply::apply_yaml(environment, newer, {.dry_run = true}).summary(), "2 configured");
  EXPECT_EQ(apply::apply_yaml(environment, newer).summary(), "2 configured");
  EXPECT_EQ(to_json(get("/apis/test.slipway.dev/v1/namespaces/default/widgets/w").at("spec")),
            R"({"colour":"red"})");
}

TEST_F(Apply, SkipsOnlyWritesThatProvablyChangeNothing) {
  const auto input = many_config_maps(20);
  const auto summary = [&](const std::string& yaml, const apply::Options& options = {}) {
    return apply::apply_yaml(environment, yaml, options).summary();
  };
  const auto earlier = config_map_applies();
  EXPECT_EQ(summary(input), "20 created");
  ASSERT_TRUE(eventually([&] { return config_map_applies() == earlier + 20; }));
  EXPECT_EQ(summary(input), "20 unchanged");
  EXPECT_EQ(config_map_applies(), earlier + 20);

  patch("/api/v1/namespaces/default/configmaps/c1", R"({"data":{"a":null}})");
  patch("/api/v1/namespaces/default/configmaps/c2", R"({"data":{"other":"x"}})");
  kubectl({"delete", "configmap", "c3", "c4"});
  kubectl({"create", "configmap", "c4"});
  EXPECT_EQ(summary(input), "1 created, 2 configured, 17 unchanged");
  EXPECT_EQ(text_at(config_map("c1"), {"data", "a"}), "b");

  EXPECT_EQ(summary(input, {.field_manager = "second"}), "20 unchanged");
  EXPECT_EQ(items_at(config_map("c0"), {"metadata", "managedFields"}).size(), 2);
  EXPECT_EQ(apply::apply_yaml(cluster::ControlPlane{}, input).summary(), "20 created");
}

TEST_F(Apply, SkipsNoWriteThatAPolicyMayJudge) {
  const auto input = many_config_maps(6);
  kubectl({"create", "role", "r", "--verb=*", "--resource=configmaps"});
  kubectl({"create", "rolebinding", "r", "--role=r", "--user=jo"});
  auto jo = environment.connection();
  jo.impersonate.user = "jo";  // who may not list policies
  const auto as_jo = [&] { return error_of([&] { apply::apply_yaml(kube::Endpoint{jo}, input); }); };
  ASSERT_TRUE(eventually([&] { return as_jo() == "no error"; }));
  apply(input);

  apply(R"(
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: p}, spec: {
  paramKind: {apiVersion: v1, kind: Secret}, validations: [{expression: 'has(params.data)'}],
  matchConstraints: {resourceRules: [
    {apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [configmaps]}]}}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: p},
 spec: {policyName: p, validationActions: [Deny], paramRef: {name: permit, parameterNotFoundAction: Deny}}}
---
{apiVersion: v1, kind: Secret, metadata: {name: permit}})");
  ASSERT_TRUE(eventually(
      [&] { return contains(error_of([&] { apply(input, {.dry_run = true}); }), "has(params.data)"); }));
  EXPECT_EQ(failure_of([&] { apply(input); }).summary(), "6 failed");
  EXPECT_THAT(as_jo(), HasSubstr("has(params.data)"));

  const auto permitted =
      input + "---\n{apiVersion: v1, kind: Secret, metadata: {name: permit}, stringData: {a: b}}";
  EXPECT_EQ(apply::apply_yaml(environment, permitted, {.dry_run = true}).summary(),
            "1 configured, 6 unchanged");
}

TEST_F(Apply, AControllersWritesDoNotMakeAnObjectConfigured) {
  const auto input = deployment_yaml("web");
  apply(input);
  const std::jthread controller{[&](const std::stop_token& stop) {
    for (int i = 0; !stop.stop_requested(); ++i) {
      patch("/apis/apps/v1/namespaces/default/deployments/web/status",
            fmt::format(R"({{"status":{{"replicas":{}}}}})", i));
    }
  }};
  for (int i = 0; i < 10; ++i) EXPECT_EQ(apply(input), "deployment.apps/web unchanged\n");
}

TEST_F(Apply, NeverForcesOrRecreatesUnasked) {
  apply(config_map_yaml("c", "{a: ours}") + config_map_yaml("frozen", "{a: b}") + "immutable: true\n");
  patch("/api/v1/namespaces/default/configmaps/c", R"({"data":{"a":"theirs"}})");
  EXPECT_THAT(error_of([&] { apply(config_map_yaml("c", "{a: ours}")); }),
              AllOf(StartsWith("<yaml>:2: configmap/c in default: "), HasSubstr("someone-else"),
                    HasSubstr(".data.a"), HasSubstr("with `force`")));
  EXPECT_EQ(text_at(config_map("c"), {"data", "a"}), "theirs");

  const auto uid = kube::uid_of(config_map("frozen"));
  EXPECT_THAT(
      error_of([&] { apply(config_map_yaml("frozen", "{a: c}") + "immutable: true\n", {.force = true}); }),
      HasSubstr("immutable"));
  EXPECT_EQ(kube::uid_of(config_map("frozen")), uid);
}

TEST_F(Apply, AKeyDroppedFromStringDataGoes) {
  const std::string secret =
      "{apiVersion: v1, kind: Secret, metadata: {name: s}, data: {a: eA==}, stringData: ";
  apply(secret + "{a: b, dropped: c}}");
  EXPECT_EQ(apply(secret + "{a: b}}"), "secret/s configured\n");
  EXPECT_EQ(to_json(get("/api/v1/namespaces/default/secrets/s").at("data")), R"({"a":"Yg=="})");
}

TEST_F(Apply, TakesTheOutputOfKubectlGet) {
  apply(config_map_yaml("c", "{a: b}"));
  const auto exported = kubectl({"get", "configmap", "c", "-o", "yaml", "--show-managed-fields"});
  remove(exported);
  EXPECT_EQ(apply(exported), "configmap/c created\n");
  EXPECT_EQ(apply(exported), "configmap/c unchanged\n");
}

TEST_F(Apply, LeavesAnAggregatedRolesRulesToTheController) {
  const std::string role =
      "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: r}, rules: [], "
      "aggregationRule: {clusterRoleSelectors: [{matchLabels: {a: b}}]}}";
  apply(role);
  patch("/apis/rbac.authorization.k8s.io/v1/clusterroles/r",
        R"({"rules":[{"nonResourceURLs":["/a"],"verbs":["get"]}]})");
  EXPECT_EQ(apply(role), "clusterrole.rbac.authorization.k8s.io/r unchanged\n");
}

TEST_F(Apply, SkipsNoWriteOnceTheDefinitionHasChanged) {
  const auto widget = instance_yaml("Widget", "w", "{size: 1}") + many_config_maps(5);
  apply(crd_yaml("Widget") + widget);
  apply(crd_yaml("Widget", "{other: {type: string}}"));
  EXPECT_TRUE(
      eventually([&] { return contains(error_of([&] { apply(widget); }), "not declared in schema"); }));
}

TEST_F(Apply, WritesNothingIfAnyOfTheInputIsWrong) {
  const auto refusal = [&](const std::string& yaml, const apply::Options& options = {}) {
    return error_of([&] { apply(config_map_yaml("first") + "---\n" + yaml, options); });
  };
  EXPECT_EQ(refusal("apiVersion: v1\nkind: ConfigMpa\nmetadata: {name: a}"),
            "<yaml>:8: the cluster has no kind ConfigMpa in v1\nhint: did you mean ConfigMap?");
  EXPECT_THAT(refusal("kind: Deployment\napiVersion: apps/v1beta1\nmetadata: {name: a}"),
              AllOf(StartsWith("<yaml>:8: "), HasSubstr("it has Deployment in apps/v1")));
  EXPECT_THAT(refusal(config_map_yaml("b", "{}", "namespace: x"), {.namespace_name = "default"}),
              StartsWith("<yaml>:10: this object is in the namespace"));
  EXPECT_THAT(refusal(config_map_yaml("first", "{a: b}", "namespace: default")),
              HasSubstr("is also at <yaml>:2, with other content"));
  EXPECT_TRUE(config_map("first").is_null());

  ProgressLog log;
  EXPECT_EQ(apply(config_map_yaml("first") + config_map_yaml("first"), {.progress = log.progress()}),
            "configmap/first created\n");
  EXPECT_THAT(log.text(), HasSubstr("with the same content"));
}

TEST_F(Apply, GoesOnPastRefusedObjects) {
  const auto report = failure_of([&] {
    apply(config_map_yaml("a") + config_map_yaml("Bad_Name") +
          config_map_yaml("lost", "{}", "namespace: nowhere") + config_map_yaml("typo") + "dta: {}\n" +
          config_map_yaml("huge", "{a: " + std::string(2 * mebibyte, 'x') + "}") +
          deployment_yaml("twice", "env: [{name: A}, {name: A}]") +
          crd_yaml("Widget", "{size: {type: nonsense}}") + instance_yaml("Widget", "w") +
          deployment_yaml("last"));
  });
  EXPECT_EQ(report.summary(), "2 created, 6 failed, 1 skipped");
  EXPECT_THAT(report.to_error().message(),
              AllOf(HasSubstr("<yaml>:7: configmap/Bad_Name"), HasSubstr("\"nowhere\" not found"),
                    HasSubstr(".dta"), HasSubstr("duplicate entries"),
                    HasSubstr("widget.test.slipway.dev/w in default: its definition")));
  EXPECT_FALSE(get("/apis/apps/v1/namespaces/default/deployments/last").is_null());
}

TEST_F(Apply, ADefinitionWhoseNamesClashFails) {
  apply(crd_yaml("Widget"));
  auto clashing = crd_yaml("Gadget");
  clashing.replace(clashing.find("kind: Gadget"), 12, "kind: Widget");
  EXPECT_THAT(error_of([&] { apply(clashing); }), HasSubstr("NamesAccepted=False"));
}

TEST_F(Apply, ADeadApiFailsOnlyItsOwnObjects) {
  apply(
      "{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.dead.test}, spec: "
      "{group: dead.test, version: v1, "
      "groupPriorityMinimum: 100, versionPriority: 1, insecureSkipTLSVerify: true, service: {namespace: "
      "default, name: none}}}");
  const auto input = "{apiVersion: dead.test/v1, kind: Thing, metadata: {name: t}}\n" + config_map_yaml("c");
  ASSERT_TRUE(eventually(
      [&] { return contains(error_of([&] { apply(input, {.dry_run = true}); }), "is unavailable"); }));
  EXPECT_EQ(lines_of(failure_of([&] { apply(input); })), "configmap/c created\nthing.dead.test/t failed\n");
}

TEST_F(Apply, GeneratedNamesAreCreatedAndReported) {
  const std::string one = "---\n{apiVersion: v1, kind: ConfigMap, metadata: {generateName: job-}}\n";
  const auto report = apply::apply_yaml(environment, one + one);
  ASSERT_EQ(report.summary(), "2 created");
  for (const auto& change : report.changes) {
    EXPECT_EQ(text_at(config_map(change.object.name), {"metadata", "generateName"}), "job-");
  }
}

TEST_F(Apply, CreateOnlyLeavesWhatExists) {
  apply(config_map_yaml("old", "{a: b}"));
  EXPECT_EQ(apply(config_map_yaml("old", "{a: c}") + config_map_yaml("new"),
                  {.policy = apply::WritePolicy::create_only}),
            "configmap/old unchanged\nconfigmap/new created\n");
  EXPECT_EQ(text_at(config_map("old"), {"data", "a"}), "b");
}

TEST_F(Apply, NeedsNoRightToListOrRead) {
  apply(
      "{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: r}, rules: [{apiGroups: [''], "
      "resources: [configmaps], verbs: [create, patch]}]}\n---\n"
      "{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: r}, subjects: [{kind: "
      "User, name: jo}], roleRef: {kind: Role, name: r}}");
  auto jo = environment.connection();
  jo.impersonate.user = "jo";
  ASSERT_TRUE(eventually([&] {
    return error_of([&] { apply::apply_yaml(kube::Endpoint{jo}, config_map_yaml("probe")); }) == "no error";
  }));
  EXPECT_EQ(apply::apply_yaml(kube::Endpoint{jo}, many_config_maps(10)).summary(), "10 created");
}

TEST_F(Apply, ManyLargeObjectsShareTheConnection) {
  std::string input;
  for (int i = 0; i < 40; ++i) {
    input += config_map_yaml(fmt::format("c{}", i), "{a: " + std::string(500'000, 'x') + "}");
  }
  EXPECT_EQ(apply::apply_yaml(environment, input).summary(), "40 created");
  EXPECT_EQ(apply::apply_yaml(environment, input, {.field_manager = "second"}).summary(), "40 unchanged");
}

}  // namespace
}  // namespace slipway::test
