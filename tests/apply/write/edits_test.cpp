#include <fmt/core.h>

#include "slipway/base/text/text.hpp"
#include "support/cluster_fixture.hpp"
#include "support/http_server.hpp"
#include "support/programs.hpp"

namespace slipway::test {
namespace {

std::string named_yaml(const std::string& api_version, const std::string& kind, const std::string& name,
                       const std::string& rest) {
  return fmt::format("---\n{{apiVersion: {}, kind: {}, metadata: {{name: {}}}, {}}}\n", api_version, kind,
                     name, rest);
}

std::string workload(const std::string& kind, const std::string& spec, const std::string& pod = {}) {
  return named_yaml(
      "apps/v1", kind, "w",
      fmt::format("spec: {{selector: {{matchLabels: {{a: b}}}}, template: {{metadata: {{labels: {{a: b}}}}, "
                  "spec: {{containers: [{{name: a, image: a}}], {}}}}}, {}}}",
                  pod, spec));
}

std::string service(const std::string& spec) {
  return named_yaml("v1", "Service", "s", "spec: {" + spec + "}");
}

std::string pod(const std::string& metadata, const std::string& spec) {
  return fmt::format(
      "---\n{{apiVersion: v1, kind: Pod, metadata: {{{}}}, spec: {{containers: [{{name: a, image: a}}], "
      "{}}}}}\n",
      metadata, spec);
}

std::string boats(const std::string& v1_served, const std::string& v2) {
  const std::string schema =
      "schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}";
  return named_yaml(
      "apiextensions.k8s.io/v1", "CustomResourceDefinition", "boats.test.slipway.dev",
      fmt::format("spec: {{group: test.slipway.dev, scope: Namespaced, names: {{kind: Boat, plural: boats}}, "
                  "versions: [{{name: v1, served: {0}, storage: {0}, {2}}}, {{name: v2, {1}, {2}}}]}}",
                  v1_served, v2, schema));
}

class Edits : public ClusterTest {
 protected:
  /// The dry run must say what the apply then does, and a second apply must find nothing to do.
  void expect_result(const std::string& yaml, const std::string& summary) {
    SCOPED_TRACE(yaml);
    EXPECT_EQ(apply::apply_yaml(environment, yaml, {.dry_run = true}).summary(), summary);
    EXPECT_EQ(apply::apply_yaml(environment, yaml).summary(), summary);
    const auto again = apply::apply_yaml(environment, yaml);
    EXPECT_EQ(again.count(apply::Action::unchanged), again.changes.size());
  }

  std::string spec_at(const std::string& path, JsonPath below = {}) {
    return to_json(value_at(value_at(get(path), {"spec"}), below));
  }
};

TEST_F(Edits, ADefaultGivesWayToWhatExcludesIt) {
  const std::string apps = "/apis/apps/v1/namespaces/default/";
  apply(workload("Deployment", "", "serviceAccountName: old, volumes: [{name: v}]") +
        workload("StatefulSet", "") + workload("DaemonSet", ""));
  expect_result(
      workload("Deployment", "strategy: {type: Recreate}", "volumes: [{name: v, configMap: {name: c}}]") +
          workload("StatefulSet", "updateStrategy: {type: OnDelete}") +
          workload("DaemonSet", "updateStrategy: {type: OnDelete, rollingUpdate: null}"),
      "3 configured");
  EXPECT_EQ(spec_at(apps + "deployments/w", {"strategy"}), R"({"type":"Recreate"})");
  EXPECT_THAT(spec_at(apps + "deployments/w"),
              AllOf(Not(HasSubstr("serviceAccount")), Not(HasSubstr("emptyDir"))));
  EXPECT_EQ(spec_at(apps + "statefulsets/w", {"updateStrategy"}), R"({"type":"OnDelete"})");
  EXPECT_EQ(spec_at(apps + "daemonsets/w", {"updateStrategy"}), R"({"type":"OnDelete"})");

  expect_result(workload("Deployment", ""), "1 configured");
  patch(apps + "deployments/w", R"({"spec":{"strategy":{"rollingUpdate":{"maxSurge":3}}}})");
  const auto recreate = workload("Deployment", "strategy: {type: Recreate}");
  EXPECT_THAT(
      error_of([&] { apply(recreate); }),
      AllOf(HasSubstr("someone-else"), HasSubstr(".spec.strategy.rollingUpdate"), HasSubstr("with `force`")));
  EXPECT_EQ(apply(recreate, {.force = true}), "deployment.apps/w configured\n");
}

TEST_F(Edits, AServiceChangesItsType) {
  const std::string path = "/api/v1/namespaces/default/services/s";
  const std::string ports = "ports: [{name: a, port: 80}], ";
  kubectl({"apply", "-f", "-"},
          service(ports + "type: LoadBalancer, externalTrafficPolicy: Local, sessionAffinity: ClientIP"));
  const auto first = get(path);
  expect_result(service(ports + "type: NodePort, sessionAffinity: ClientIP"), "1 configured");
  EXPECT_EQ(spec_at(path, {"ports"}), to_json(value_at(first, {"spec", "ports"})));
  expect_result(service(ports), "1 configured");
  EXPECT_THAT(spec_at(path), AllOf(Not(HasSubstr("odePort")), Not(HasSubstr("externalTrafficPolicy")),
                                   Not(HasSubstr("sessionAffinityConfig")),
                                   HasSubstr(text_at(first, {"spec", "clusterIP"}))));
  expect_result(service(ports + "type: LoadBalancer, externalTrafficPolicy: Local"), "1 configured");
  expect_result(service(ports + "type: ExternalName, externalName: a.invalid"), "1 configured");
  EXPECT_THAT(spec_at(path), AllOf(Not(HasSubstr("odePort")), Not(HasSubstr("clusterIP"))));
  expect_result(service(ports + "type: NodePort"), "1 configured");
}

TEST_F(Edits, ACustomResourceTakesBlankKeysAndEmptiedCollections) {
  apply(crd_yaml("Lamp", R"({timer: &timer {type: object, properties: {hours: {type: integer}}},
      steps: {type: array, items: *timer}, note: {type: string, nullable: true},
      tags: {type: array, x-kubernetes-list-type: set, items: {type: string}},
      free: {type: object, x-kubernetes-preserve-unknown-fields: true}})"));
  const std::string full = "{free: {a: {b: 1}}, tags: [a], timer: {hours: 2}}";
  const auto expect_spec = [&](const std::string& written, const std::string& summary,
                               const std::string& stored) {
    expect_result(instance_yaml("Lamp", "l", written), summary);
    EXPECT_EQ(spec_at("/apis/test.slipway.dev/v1/namespaces/default/lamps/l"), stored);
  };
  expect_spec("{timer: null, steps: [{hours: null}], note: null, free: {a: null}}", "1 created",
              R"({"free":{"a":null},"note":null,"steps":[{}]})");
  for (const auto& [written, stored] :
       {std::pair{"{free: {a: {}}, tags: [], timer: {}}", R"({"free":{"a":{}},"tags":[],"timer":{}})"},
        {"{timer: {hours: null}}", R"({"timer":{}})"},
        {"{timer: null}", "{}"},
        {"{}", "{}"}}) {
    apply(instance_yaml("Lamp", "l", full));
    expect_spec(written, "1 configured", stored);
  }
}

TEST_F(Edits, AnObjectMovesBetweenVersions) {
  const auto boat = [](const std::string& version, const std::string& spec) {
    return named_yaml("test.slipway.dev/" + version, "Boat", "b", "spec: " + spec);
  };
  apply(boats("true", "served: false, storage: false") + boat("v1", "{oars: 2, sails: 1}"));
  const auto moved = boats("false", "served: true, storage: true") + boat("v2", "{oars: 2}");
  EXPECT_THAT(slipway({"diff", "-f", "-"}, moved).out, HasSubstr("   oars: 2\n-  sails: 1\n"));
  expect_result(moved, "2 configured");
  EXPECT_EQ(spec_at("/apis/test.slipway.dev/v2/namespaces/default/boats/b"), R"({"oars":2})");

  expect_result(
      boats("true", "served: true, storage: false") + boat("v2", "{masts: 1}") + boat("v1", "{oars: 4}"),
      "2 configured");
  EXPECT_EQ(spec_at("/apis/test.slipway.dev/v2/namespaces/default/boats/b"), R"({"oars":4})");
}

TEST_F(Edits, ADryRunCountsOnTheRestOfTheInput) {
  const auto defined = crd_yaml("Lamp", "{watts: {type: integer, default: 40}, colour: {type: string}}") +
                       instance_yaml("Lamp", "l", "{colour: null}");
  EXPECT_THAT(slipway({"diff", "-f", "-"}, defined).out, testing::EndsWith("+spec:\n+  watts: 40\n"));

  const auto shop = [](const std::string& level) {
    return "---\n{apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: "
           "{pod-security.kubernetes.io/enforce: " +
           level + "}}}\n";
  };
  apply(shop("restricted"));
  const auto plain = pod("name: plain, namespace: shop", "");
  ASSERT_TRUE(eventually(
      [&] { return contains(error_of([&] { apply(plain, {.dry_run = true}); }), "PodSecurity"); }));
  expect_result(shop("baseline") + plain, "1 created, 1 configured");

  const auto special = pod("name: special", "runtimeClassName: r");
  expect_result(special + named_yaml("node.k8s.io/v1", "RuntimeClass", "r", "handler: h"), "2 created");
  // An object of another kind does not stand in for the one that is missing.
  EXPECT_THAT(error_of([&] {
                apply(pod("name: lost", "runtimeClassName: c") + config_map_yaml("c"), {.dry_run = true});
              }),
              HasSubstr("not found"));
}

TEST_F(Edits, ADryRunFindsMistakesInWhatNeedsTheRestOfTheInput) {
  const auto expect_failures = [&](const std::string& yaml, const std::string& summary) {
    for (const bool dry_run : {true, false}) {
      EXPECT_EQ(failure_of([&] { apply(yaml, {.dry_run = dry_run}); }).summary(), summary);
    }
  };
  apply(config_map_yaml("fine"));
  expect_failures(namespace_yaml("shop") + config_map_yaml("fine", "{}", "namespace: shop") +
                      config_map_yaml("invalid", "{bad key: x}", "namespace: shop") +
                      config_map_yaml("misspelt", "{}", "namespace: shop, lables: {a: b}"),
                  "2 created, 2 failed");

  const auto lamps = crd_yaml(
      "Lamp", R"({steps: {type: array, items: &step {type: object, properties: {a: {type: integer}}}},
      named: {type: object, additionalProperties: *step}, free: {type: object, x-kubernetes-preserve-unknown-fields: true}})");
  expect_failures(lamps +
                      instance_yaml("Lamp", "fine", "{steps: [{a: 1}], named: {x: {a: 1}}, free: {b: 1}}") +
                      instance_yaml("Lamp", "in-list", "{steps: [{b: 1}]}") +
                      instance_yaml("Lamp", "in-map", "{named: {x: {b: 1}}}"),
                  "2 created, 2 failed");
  EXPECT_THAT(error_of([&] {
                apply(crd_yaml("Lamp") + instance_yaml("Lamp", "fine", "{steps: []}"), {.dry_run = true});
              }),
              HasSubstr(".spec.steps: field not declared"));
}

TEST_F(Edits, WhatCannotChangeSaysWhatToDo) {
  const auto claim = [](const std::string& mode) {
    return named_yaml("v1", "PersistentVolumeClaim", "c",
                      "spec: {accessModes: [" + mode + "], resources: {requests: {storage: 1Gi}}}");
  };
  const auto binding = [](const std::string& role) {
    return named_yaml("rbac.authorization.k8s.io/v1", "RoleBinding", "b",
                      "roleRef: {kind: Role, name: " + role + "}");
  };
  const auto storage_class = [](const std::string& provisioner) {
    return named_yaml("storage.k8s.io/v1", "StorageClass", "s", "provisioner: " + provisioner);
  };
  apply(claim("ReadWriteOnce") + binding("a") + storage_class("a") + service("ports: [{port: 80}]") +
        workload("StatefulSet", "serviceName: a") + pod("name: p", ""));
  const auto refusal = [&](const std::string& yaml) { return error_of([&] { apply(yaml); }); };
  EXPECT_THAT(refusal(claim("ReadWriteMany")), HasSubstr("may delete its data"));
  EXPECT_THAT(refusal(workload("StatefulSet", "serviceName: b")), HasSubstr("--cascade=orphan"));
  for (const auto& yaml : {binding("b"), storage_class("b"), service("ports: [{port: 80}], clusterIP: None"),
                           pod("name: p", "hostname: other")}) {
    EXPECT_THAT(refusal(yaml), HasSubstr("delete the object first"));
  }
}

TEST_F(Edits, NothingIsAppliedIntoANamespaceThatIsBeingDeleted) {
  std::string old;
  for (int i = 0; i < 6; ++i) old += config_map_yaml(fmt::format("c{}", i), "{}", "namespace: going");
  apply(namespace_yaml("going") + old);
  kubectl({"create", "role", "r", "-n", "going", "--verb=*", "--resource=configmaps"});
  kubectl({"create", "rolebinding", "r", "-n", "going", "--role=r", "--user=jo"});
  auto jo = environment.connection();
  jo.impersonate.user = "jo";
  const auto as_jo = [&] { return error_of([&] { apply::apply_yaml(kube::Endpoint{jo}, old); }); };
  ASSERT_TRUE(eventually([&] { return as_jo() == "no error"; }));
  kubectl({"delete", "namespace", "going", "--wait=false"});

  for (const bool dry_run : {true, false}) {
    EXPECT_EQ(failure_of([&] { apply(old, {.dry_run = dry_run}); }).summary(), "6 failed");
    EXPECT_EQ(failure_of([&] { apply(namespace_yaml("going") + old, {.dry_run = dry_run}); }).summary(),
              "7 failed");
  }
  EXPECT_THAT(error_of([&] { apply(config_map_yaml("c0", "{a: b}", "namespace: going")); }),
              HasSubstr("the namespace going is being deleted"));
  EXPECT_EQ(find_at(config_map("c0", "going"), {"data"}), nullptr);
  EXPECT_TRUE(eventually([&] { return contains(as_jo(), "is being deleted"); }));
}

TEST(TwoResourcesOfOneKind, TheOneWithTheVerbsIsUsed) {
  const HttpServer server{[](const HttpRequest& request) -> HttpReply {
    if (request.target == "/api") return {.body = R"({"versions":["v1"]})"};
    if (request.target == "/apis") return {.body = "{}"};
    if (request.target == "/api/v1") {
      return {.body = R"({"resources":[{"name":"previews","kind":"Form","verbs":["create"]},
                                       {"name":"forms","kind":"Form","verbs":["delete","get","patch"]}]})"};
    }
    return {.status = request.target.starts_with("/api/v1/forms/f") ? 200 : 404, .body = "{}"};
  }};
  const kube::Endpoint cluster{{.server = server.url()}};
  const auto form = named_yaml("v1", "Form", "f", "");
  EXPECT_EQ(lines_of(apply::apply_yaml(cluster, form)), "form/f unchanged\n");
  EXPECT_EQ(lines_of(apply::delete_yaml(cluster, form, {.wait = false})), "form/f deleted\n");
}

}  // namespace
}  // namespace slipway::test
