#include <fmt/core.h>

#include "agent/fixture.hpp"
#include "slipway/base/environment.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/kube/object.hpp"
#include "support/node_fixture.hpp"
#include "support/places.hpp"

namespace slipway::test {
namespace {

std::string asking_yaml(const std::string& name, const std::string& target) {
  return fmt::format(
      "---\n{{apiVersion: v1, kind: Namespace, metadata: {{name: {}, labels: {{slipway.dev/init: {}}}}}}}\n",
      name, target);
}

class Namespaces : public ClusterTest {
 protected:
  Namespaces() { succeeding(slipway({"apply", "-k", source_directory() / "deploy/agent/crds"})); }

  std::string annotation(const std::string& name, std::string_view key) {
    return text_at(get("/api/v1/namespaces/" + name), {"metadata", "annotations", key});
  }
  bool is_initialized(const std::string& name) {
    return eventually([&] { return !annotation(name, "slipway.dev/initialized").empty(); });
  }
  bool is_held_back(const std::string& name, const std::string& reason) {
    return eventually([&] { return contains(annotation(name, "slipway.dev/init-waiting"), reason); }) &&
           annotation(name, "slipway.dev/initialized").empty();
  }
};

TEST_F(Namespaces, ALabelledOneGetsItsTargetsSourcesOnce) {
  apply(read_file(source_directory() / "examples/agent/namespaces.yaml") + asking_yaml("early", "berth") +
        namespace_yaml("plain"));
  {
    const Agent agent{{"--namespaces"}};
    apply(asking_yaml("late", "berth"));
    ASSERT_TRUE(is_initialized("early") && is_initialized("late"));
    EXPECT_EQ(text_at(config_map("welcome", "late"), {"data", "greeting"}), "Welcome to Late");
    EXPECT_TRUE(eventually([&] { return agent.metric("namespaces_done_total") == "2"; }));
  }
  remove(config_map_yaml("welcome", "{}", "namespace: early"));
  const Agent again{{"--namespaces"}};
  apply(asking_yaml("last", "berth"));
  ASSERT_TRUE(is_initialized("last"));
  EXPECT_TRUE(config_map("welcome", "early").is_null());
  EXPECT_TRUE(config_map("welcome", "plain").is_null());
}

TEST_F(Namespaces, AnInstanceOfANewCrdIsCreatedButNeverOverwritten) {
  apply(crd_yaml("Widget") + namespace_yaml("used") +
        instance_yaml("Widget", "w", "{size: 1}", "namespace: used"));
  const auto before = get("/apis/test.slipway.dev/v1/namespaces/used/widgets/w");
  apply(template_yaml("main", crd_yaml("Widget") + crd_yaml("Gadget") +
                                  instance_yaml("Widget", "w", "{size: 2}") +
                                  instance_yaml("Gadget", "g", "{size: 3}")) +
        target_yaml("main", "", {"main"}) + asking_yaml("used", "main"));
  const Agent agent{{"--namespaces"}};
  ASSERT_TRUE(is_initialized("used"));
  EXPECT_EQ(get("/apis/test.slipway.dev/v1/namespaces/used/widgets/w"), before);
  const auto gadget = get("/apis/test.slipway.dev/v1/namespaces/used/gadgets/g");
  EXPECT_EQ(integer_at(gadget, {"spec", "size"}), 3);
  EXPECT_EQ(text_at(items_at(gadget, {"metadata", "managedFields"})[0], {"operation"}), "Apply");
}

TEST_F(Namespaces, OneThatIsHeldBackSaysWhyEverywhere) {
  apply(asking_yaml("lost", "typo"));
  const Agent agent{{"--namespaces"}};
  const std::string reason = "there is no InitTarget";
  EXPECT_TRUE(agent.says(reason));
  EXPECT_TRUE(eventually([&] { return contains(to_json(get("/api/v1/namespaces/lost/events")), reason); }));
  EXPECT_THAT(annotation("lost", "slipway.dev/init-waiting"), HasSubstr(reason));
  EXPECT_THAT(succeeding(slipway({"agent", "status", "--namespaces"})),
              AllOf(StartsWith("NAMESPACE"), HasSubstr("lost"), HasSubstr(reason)));

  apply(target_yaml("typo", "", {}));
  ASSERT_TRUE(is_initialized("lost"));
  EXPECT_EQ(annotation("lost", "slipway.dev/init-waiting"), "");
  EXPECT_EQ(slipway({"agent", "status", "--namespaces"}).err, "Nothing is waiting.\n");
}

TEST_F(Namespaces, WhatAnEarlierPassMadeIsNoObstacleAndWhatIsGoingDoesNotCount) {
  const auto service =
      "---\n{apiVersion: v1, kind: Service, metadata: {name: s}, spec: {type: NodePort, ports: [{port: 80, "
      "nodePort: 30080}]}}\n";
  const auto held = config_map_yaml("c", "{}", "namespace: a, finalizers: [slipway.dev/hold]");
  apply(template_yaml("main", service + config_map_yaml("c", "{is: new}")) +
        target_yaml("main", "", {"main"}) + asking_yaml("a", "main") + held);
  remove(held, {.wait = false});
  const Agent agent{{"--namespaces"}};
  ASSERT_TRUE(agent.says("it is being deleted"));
  patch("/api/v1/namespaces/a/configmaps/c", R"({"metadata": {"finalizers": null}})");
  ASSERT_TRUE(is_initialized("a"));
  EXPECT_EQ(text_at(config_map("c", "a"), {"data", "is"}), "new");
}

TEST_F(Namespaces, NoneIsReleasedWithLessOrMoreThanItsTargetGives) {
  auto clashing = crd_yaml("Gadget");
  clashing.insert(clashing.find("plural: "), "shortNames: [widgets], ");
  const auto random = config_map_yaml("c-{{ randAlpha 9 | lower }}");
  apply(crd_yaml("Widget") + template_yaml("clash", clashing) + target_yaml("clash", "", {"clash"}) +
        template_yaml("random", random) + target_yaml("random", "", {"random"}) +
        template_yaml("teams", config_map_yaml("c", "{key: k{{ randAlpha 9 }} }")) +
        target_yaml("teams", "", {"teams"}));
  patch("/apis/initialization.kcp.io/v1alpha1/inittargets/teams", R"({"spec": {"namespaces": ["team-*"]}})");
  apply(asking_yaml("clash", "clash") + asking_yaml("random", "random") + asking_yaml("team-a", "teams") +
        asking_yaml("guest", "teams"));
  const Agent agent{{"--namespaces"}};
  EXPECT_TRUE(is_initialized("team-a"));
  EXPECT_TRUE(is_held_back("clash", "its names clash"));
  EXPECT_TRUE(is_held_back("random", "every pass would create another"));
  EXPECT_TRUE(is_held_back("guest", "may not choose the InitTarget teams"));
  for (const std::string name : {"random", "guest"}) {
    EXPECT_EQ(items_at(get("/api/v1/namespaces/" + name + "/configmaps"), {"items"}).size(), 0U);
  }

  // Each of these is a new reason.
  for (int number = 0; number < 8; ++number) {
    const auto reason = fmt::format("reason {}", number);
    apply(template_yaml("random", "{{ fail \"" + reason + "\" }}"));
    ASSERT_TRUE(is_held_back("random", reason));
  }
  EXPECT_EQ(items_at(get("/api/v1/namespaces/random/events"), {"items"}).size(), 5U);

  remove(crd_yaml("Widget"));
  apply(template_yaml("clash", clashing + config_map_yaml("c")));
  EXPECT_TRUE(is_initialized("clash"));
}

TEST_F(Namespaces, TemplatesSeeTheEnvironmentOnlyIfTheOperatorAllowsIt) {
  const ScopedVariable region{"REGION", "north"};
  apply(template_yaml("main", config_map_yaml("c", "{region: {{ env \"REGION\" }} }")) +
        target_yaml("main", "", {"main"}) + asking_yaml("a", "main"));
  EXPECT_TRUE(Agent{{"--namespaces"}}.says("held back"));
  const Agent agent{{"--namespaces", "--allow-template-env"}};
  ASSERT_TRUE(is_initialized("a"));
  EXPECT_EQ(text_at(config_map("c", "a"), {"data", "region"}), "north");
}

using AgentInAPod = NodeTest;

TEST_F(AgentInAPod, RunsFromItsImageWithTheRightsThatAreShipped) {
  // A sanitized program needs more of a pod than the Deployment gives.
  const auto program = source_directory() / "build/release/slipway";
  if (!path_exists(program) && !env("CI")) GTEST_SKIP() << "./dev build has not been run";
  const auto deploy = source_directory() / "deploy/agent";
  succeeding(run({deploy / "pack-image", "--tag", "slipway-agent:dev", "--cluster", "test"}, {},
                 {{"PATH", program.parent_path().string() + ":" + search_path()}}));
  succeeding(slipway({"apply", "-k", deploy / "namespaces", "--wait"}));
  apply::apply_yaml(named(), read_file(source_directory() / "examples/agent/namespaces.yaml") +
                                 asking_yaml("pier", "berth"));
  EXPECT_TRUE(
      eventually([&] { return contains(field("namespace/pier", ".metadata.annotations"), "initialized"); }));
  EXPECT_EQ(kubectl({"get", "configmap/welcome", "-n", "pier", "-o", "jsonpath={.data.greeting}"}),
            "Welcome to Pier");

  succeeding(slipway({"apply", "-k", deploy / "workspaces", "--dry-run"}));
}

}  // namespace
}  // namespace slipway::test
