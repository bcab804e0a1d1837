#include <fmt/core.h>

#include <thread>

#include "slipway/base/text/text.hpp"
#include "support/cluster_fixture.hpp"
#include "support/programs.hpp"

namespace slipway::test {
namespace {

std::string web_yaml(const std::string& name, const std::string& spec, const std::string& container = {}) {
  auto yaml = deployment_yaml(name, container);
  return spec.empty() ? yaml : yaml + "  " + spec + "\n";
}

std::string secret(const std::string& name, const std::string& string_data) {
  return fmt::format("{{apiVersion: v1, kind: Secret, metadata: {{name: {}}}, stringData: {}}}", name,
                     string_data);
}

class Takeover : public ClusterTest {
 protected:
  static void kubectl_apply(const std::string& yaml, bool server_side = false) {
    kubectl({"apply", fmt::format("--server-side={}", server_side), "-f", "-"}, yaml);
  }

  static std::string path_of(const std::string& deployment) {
    return "/apis/apps/v1/namespaces/default/deployments/" + deployment;
  }

  static std::vector<std::string> managers_of(const Json& object) {
    std::vector<std::string> names;
    for (const auto& entry : items_at(object, {"metadata", "managedFields"})) {
      names.push_back(text_at(entry, {"manager"}));
    }
    return names;
  }

  /// The lines that `diff` says would change, without their indentation.
  static std::vector<std::string> changes_by(const std::string& yaml) {
    const auto diff = slipway({"diff", "-f", "-"}, yaml);
    EXPECT_LT(diff.code, 2) << diff.err;
    std::vector<std::string> lines;
    for (const auto line : split(diff.out, '\n')) {
      if (line.starts_with("- ") || line.starts_with("+ ")) {
        lines.push_back(line[0] + std::string{trim(line.substr(1))});
      }
    }
    return lines;
  }

  /// Applies an edit, after which nothing is left to do.
  void edit(const std::string& yaml) {
    EXPECT_THAT(apply(yaml), testing::EndsWith(" configured\n"));
    EXPECT_THAT(apply(yaml), testing::EndsWith(" unchanged\n"));
  }
};

TEST_F(Takeover, RemovesWhatTheManifestDropsAndDiffShowsIt) {
  for (const bool server_side : {false, true}) {
    const auto name = fmt::format("web-{}", server_side);
    const auto old = web_yaml(name, "",
                              "workingDir: /old, env: [{name: DROPPED, value: a}, {name: KEPT, value: b}], "
                              "livenessProbe: {exec: {command: [x]}}");
    kubectl_apply(old, server_side);
    patch(path_of(name), R"({"metadata":{"labels":{"theirs":"x"}}})");
    EXPECT_THAT(changes_by(old), IsEmpty());

    const auto newer = web_yaml(name, "", "workingDir: /new, env: [{name: KEPT, value: b}]");
    EXPECT_THAT(changes_by(newer), testing::IsSupersetOf({"-- name: DROPPED", "-livenessProbe:",
                                                          "-workingDir: /old", "+workingDir: /new"}));
    edit(newer);
    EXPECT_THAT(to_json(get(path_of(name))), AllOf(HasSubstr("/new"), HasSubstr("theirs"),
                                                   Not(HasSubstr("DROPPED")), Not(HasSubstr("Probe"))));
    EXPECT_THAT(managers_of(get(path_of(name))), ElementsAre("slipway", "someone-else"));

    // What was kubectl's is now ours to drop, and its defaults are free to set.
    edit(web_yaml(name, "revisionHistoryLimit: 2"));
    EXPECT_THAT(to_json(get(path_of(name))), AllOf(Not(HasSubstr("KEPT")), Not(HasSubstr("kubectl"))));
  }
}

TEST_F(Takeover, RemovesEveryCopyOfARepeatedEntry) {
  kubectl_apply(web_yaml("web", "", "env: [{name: TWICE, value: a}, {name: TWICE, value: b}, {name: KEPT}]"));
  edit(web_yaml("web", "", "env: [{name: KEPT}]"));
  EXPECT_THAT(to_json(get(path_of("web"))), AllOf(HasSubstr("KEPT"), Not(HasSubstr("TWICE"))));
}

TEST_F(Takeover, MakesEditsThatTheOldFieldsWouldInvalidate) {
  for (const bool server_side : {false, true}) {
    const auto name = fmt::format("web-{}", server_side);
    kubectl_apply(web_yaml(name, "", "ports: [{name: http, containerPort: 80}], env: [{name: A, value: x}]"),
                  server_side);
    const auto newer = web_yaml(name, "strategy: {type: Recreate}",
                                "ports: [{name: http, containerPort: 8080}], "
                                "env: [{name: A, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]");
    EXPECT_THAT(changes_by(newer),
                testing::UnorderedElementsAre(
                    "-rollingUpdate:", "-maxSurge: 25%", "-maxUnavailable: 25%", "-type: RollingUpdate",
                    "+type: Recreate", "-value: x", "+valueFrom:", "+fieldRef:", "+apiVersion: v1",
                    "+fieldPath: metadata.name", "-- containerPort: 80", "+- containerPort: 8080"));
    edit(newer);
  }
}

TEST_F(Takeover, LeavesWhatKubectlDidNotLastApply) {
  const auto replicas = [&](const std::string& name) {
    return integer_at(get(path_of(name)), {"spec", "replicas"});
  };
  kubectl_apply(web_yaml("handed-over", "replicas: 3"));
  kubectl({"apply", "set-last-applied", "-f", "-"}, web_yaml("handed-over", ""));
  EXPECT_EQ(apply(web_yaml("handed-over", "")), "deployment.apps/handed-over unchanged\n");
  EXPECT_EQ(replicas("handed-over"), 3);

  for (const bool server_side : {false, true}) {
    const auto name = fmt::format("scaled-{}", server_side);
    kubectl_apply(web_yaml(name, "replicas: 2"), server_side);
    kubectl({"scale", "deployment", name, "--replicas=5"});
    EXPECT_THAT(error_of([&] { apply(web_yaml(name, "replicas: 2", "workingDir: /a")); }),
                HasSubstr(".spec.replicas"));
    edit(web_yaml(name, "", "workingDir: /a"));
    EXPECT_EQ(replicas(name), 5);
  }
}

TEST_F(Takeover, TakesLastAppliedFieldsFromWhoeverSetThemFirst) {
  kubectl({"create", "configmap", "c", "--from-literal=a=old", "--from-literal=dropped=x",
           "--from-literal=manual=y"});
  patch("/api/v1/namespaces/default/configmaps/c", R"({"data":{"adopted":"z"}})");
  kubectl_apply(config_map_yaml("c", "{a: old, dropped: x, adopted: z}"));

  const auto conflicting = config_map_yaml("c", "{a: new, manual: other}");
  for (const bool dry_run : {true, false}) {
    EXPECT_THAT(error_of([&] { apply(conflicting, {.dry_run = dry_run}); }),
                AllOf(HasSubstr("1 conflict"), HasSubstr(".data.manual"), HasSubstr("with `force`")));
  }
  EXPECT_THAT(changes_by(config_map_yaml("c", "{a: new}")),
              ElementsAre("-a: old", "-adopted: z", "-dropped: x", "+a: new"));
  edit(config_map_yaml("c", "{a: new}"));
  EXPECT_EQ(to_json(config_map("c").at("data")), R"({"a":"new","manual":"y"})");

  kubectl_apply(config_map_yaml("ownerless", "{a: old, dropped: x}"));
  patch("/api/v1/namespaces/default/configmaps/ownerless", R"({"metadata":{"managedFields":[{}]}})");
  edit(config_map_yaml("ownerless", "{a: new}"));
  EXPECT_EQ(to_json(config_map("ownerless").at("data")), R"({"a":"new"})");
}

TEST_F(Takeover, LeavesNoTraceOfADroppedSecretKey) {
  const std::string both_keys = "{user: app, password: canary}";
  for (const std::string name : {"client", "both"}) kubectl_apply(secret(name, both_keys));
  for (const std::string name : {"server", "both"}) kubectl_apply(secret(name, both_keys), true);
  for (const std::string name : {"client", "server", "both"}) {
    const auto path = "/api/v1/namespaces/default/secrets/" + name;
    patch(path, R"({"data":{"theirs":"eA=="}})");
    EXPECT_THAT(changes_by(secret(name, "{user: app}")), ElementsAre("-password: '***'"));
    edit(secret(name, "{user: app}"));
    EXPECT_THAT(to_json(get(path)), AllOf(Not(HasSubstr("password")), HasSubstr(R"("theirs":"eA==")")));
  }

  kubectl_apply(secret("exported", both_keys));
  auto exported = get("/api/v1/namespaces/default/secrets/exported");
  erase_at(exported, {"data", "password"});
  apply(to_json(exported));
  EXPECT_THAT(to_json(get("/api/v1/namespaces/default/secrets/exported")), Not(HasSubstr("password")));
}

TEST_F(Takeover, ThatIsRefusedChangesNothing) {
  for (const bool server_side : {false, true}) {
    const auto name = fmt::format("c-{}", server_side);
    kubectl_apply(config_map_yaml(name, "{a: one, dropped: x}"), server_side);
    patch("/api/v1/namespaces/default/configmaps/" + name, R"({"data":{"theirs":"x"}})");
    const auto before = config_map(name);
    for (const auto& refused :
         {config_map_yaml(name, "{a: two, bad key: x}"), config_map_yaml(name, "{theirs: z}"),
          config_map_yaml(name, "{a: two}") + "dta: {}\n"}) {
      EXPECT_EQ(failure_of([&] { apply(refused); }).summary(), "1 failed");
      EXPECT_EQ(config_map(name), before);
    }
  }
}

TEST_F(Takeover, MendsAnObjectThatAPolicyRefusesAsItIs) {
  kubectl_apply(config_map_yaml("c", "{a: one, banned: x}"));
  apply(R"(
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: p}, spec: {
  validations: [{expression: '!has(object.data.banned)'}], matchConstraints: {resourceRules: [
    {apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [configmaps]}]}}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: p},
 spec: {policyName: p, validationActions: [Deny]}})");
  ASSERT_TRUE(eventually([&] {
    return contains(error_of([&] { apply(config_map_yaml("c", "{banned: z}"), {.dry_run = true}); }),
                    "denied");
  }));
  EXPECT_THAT(changes_by(config_map_yaml("c", "{a: two}")), ElementsAre("-a: one", "-banned: x", "+a: two"));
  edit(config_map_yaml("c", "{a: two}"));
}

TEST_F(Takeover, GetsPastAControllerThatWritesAllTheTime) {
  kubectl_apply(web_yaml("busy", "", "workingDir: /old"));
  const std::jthread controller{[&](const std::stop_token& stop) {
    for (int i = 0; !stop.stop_requested(); ++i) {
      patch(path_of("busy") + "/status", fmt::format(R"({{"status":{{"replicas":{}}}}})", i));
    }
  }};
  edit(web_yaml("busy", "strategy: {type: Recreate}"));
  EXPECT_THAT(to_json(get(path_of("busy"))), AllOf(Not(HasSubstr("/old")), Not(HasSubstr("interim"))));
}

TEST_F(Takeover, IsFinishedByTheNextApplyIfItWasCutShort) {
  apply(config_map_yaml("c", "{a: one}"));
  auto interim = kube::merge_patch("/api/v1/namespaces/default/configmaps/c",
                                   parse_json(R"({"data":{"a":"2","b":"2"}})"));
  interim.query = {{"fieldManager", "slipway-interim"}};
  client.request(interim, deadline);
  edit(config_map_yaml("c", "{a: three}"));
  EXPECT_EQ(to_json(config_map("c").at("data")), R"({"a":"three"})");
  EXPECT_THAT(managers_of(config_map("c")), ElementsAre("slipway"));
}

}  // namespace
}  // namespace slipway::test
