#include <fmt/core.h>

#include "function/deploy/fixture.hpp"
#include "slipway/base/environment.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/kube/object.hpp"
#include "support/background.hpp"

// What every deployer must do.
namespace slipway::test {
namespace {

using testing::SizeIs;

struct Subject {
  std::string deployer;
  /// Names the real controllers, in place of the stand-in.
  std::string variable;

  friend std::ostream& operator<<(std::ostream& out, const Subject& subject) {
    return out << subject.deployer;
  }
};

class DeployerSuite : public FunctionTest, public testing::WithParamInterface<Subject> {
 protected:
  void SetUp() override {
    REQUIRE_TOOLCHAIN("go");
    const auto& variable = GetParam().variable;
    if (!variable.empty() && !env(variable)) GTEST_SKIP() << variable << " is not set";
    FunctionTest::SetUp();
    if (IsSkipped() || HasFailure()) return;
    if (!variable.empty()) need_real(deployer, variable);
    if (variable.empty() && deployer != "raw") need_knative();
  }

  Outcome deploy(Words flags = {}, const EnvironmentChanges& environment = {}) {
    flags.insert(flags.begin(), {"deploy", "--deployer", deployer});
    return probe().func(flags, environment);
  }
  Json list() const { return parse_json(succeeding(slipway({"func", "list", "-n", space, "-o", "json"}))); }
  /// A gateway keeps its connections to an old pod for as long as that drains.
  bool comes_to_have(const std::string& variable, const std::string& but_not = "CRASH=") {
    return eventually([&] {
      const auto all = answer_of(probe(), "/env");
      return contains(all, variable) && !contains(all, but_not);
    });
  }

  Json workload() const { return object(workload_kind); }
  std::string built() const {
    const auto live = workload();
    return text_at(items_at(items_at(live, {"spec", "template", "spec", "containers"})[0], {"env"})[0],
                   {"value"});
  }

  const std::string deployer = GetParam().deployer;
  const std::string workload_kind = deployer == "knative" ? knative_kind : deployment_kind;
};

TEST_P(DeployerSuite, AFunctionIsListedDescribedInvokedAndRemoved) {
  EXPECT_EQ(list(), JsonArray{});
  probe().append("func.yaml", "deploy: {options: {scale: {min: 2, max: 100}}}\n");
  EXPECT_THAT(succeeding(deploy()), StartsWith("hello created in " + space));
  EXPECT_EQ(succeeding(probe().func({"invoke", "--data", "ping"})), "ping");

  const auto described =
      parse_json(succeeding(slipway({"func", "describe", "hello", "-n", space, "-o", "json"})));
  EXPECT_THAT(text_at(described, {"image"}), HasSubstr("/hello@sha256:"));
  EXPECT_EQ(text_at(described, {"middleware", "version"}), "v0.22.0");
  const JsonObject listed{
      {"name", "hello"}, {"namespace", space},   {"runtime", "go"}, {"url", value_at(described, {"Route"})},
      {"ready", "True"}, {"deployer", deployer}, {"replicas", 2}};
  EXPECT_TRUE(eventually([&] { return list() == JsonArray(1, listed); })) << to_json(list());
  EXPECT_TRUE(eventually(
      [&] { return contains(succeeding(probe().func({"logs", "--follow=false"})), "asked for /\n"); }));
  const auto revisions = items_at(described, {"revisions"});
  ASSERT_THAT(revisions, SizeIs(1));
  EXPECT_EQ(integer_at(revisions[0], {"traffic"}), 100);
  EXPECT_EQ(succeeding(slipway({"func", "invoke", "hello", "/request/a b?x=1", "-n", space, "-X", "patch",
                                "-H", "X-Note: a: b", "-H", "content-type:a/b"})),
            "PATCH x=1 a: b [a/b]\n");

  succeeding(probe().func({"delete"}));
  EXPECT_EQ(list(), JsonArray{});
  EXPECT_TRUE(eventually([&] { return object(service_kind).is_null(); }));
  EXPECT_THAT(probe().func({"delete"}).err, HasSubstr("there is no function hello"));
}

TEST_P(DeployerSuite, WhatIsMissingIsNamedFirstAndThenArrives) {
  probe().append("func.yaml", R"(run:
  envs:
  - {name: LITERAL, value: a b}
  - {name: LOCAL, value: '{{ env:FROM_HERE }}'}
  - {name: KEYED, value: '{{ secret: db.example.com:password }}'}
  - {name: COLOR, value: '{{ configMap:settings:color }}'}
  - value: '{{ secret:tokens }}'
  - value: '{{ configMap:settings }}'
  volumes:
  - {secret: db.example.com, path: /etc/db}
  - {configMap: settings, path: /etc/settings}
  - {emptyDir: {}, path: /scratch}
deploy: {serviceAccountName: runner}
)");
  const EnvironmentChanges here{{"FROM_HERE", "near"}};
  apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {size: large}}");
  const auto refused = deploy({}, here);
  EXPECT_EQ(refused.code, 1);
  EXPECT_THAT(refused.err,
              AllOf(HasSubstr(R"(Secret "db.example.com")"), HasSubstr(R"(Secret "tokens")"),
                    HasSubstr(R"(ServiceAccount "runner")"),
                    HasSubstr(R"(the key "color" of the ConfigMap "settings")"), Not(HasSubstr("building"))));
  EXPECT_TRUE(workload().is_null());

  apply(R"(
{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {size: large, color: teal}}
---
{apiVersion: v1, kind: Secret, metadata: {name: db.example.com}, stringData: {password: hunter2, other: unasked}}
---
{apiVersion: v1, kind: Secret, metadata: {name: tokens}, stringData: {TOKEN: t}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: runner}}
)");
  succeeding(deploy({}, here));
  EXPECT_THAT(answer_of(probe(), "/env"),
              AllOf(HasSubstr("LITERAL=a b\n"), HasSubstr("LOCAL=near\n"), HasSubstr("KEYED=hunter2\n"),
                    HasSubstr("COLOR=teal\n"), HasSubstr("TOKEN=t\n"), HasSubstr("size=large\n"),
                    Not(HasSubstr("unasked"))));
  EXPECT_EQ(answer_of(probe(), "/file?path=/etc/db/password"), "hunter2");
  EXPECT_EQ(answer_of(probe(), "/file?path=/etc/settings/color"), "teal");
  EXPECT_THAT(answer_of(probe(), "/directory/?path=/"), HasSubstr("scratch/"));

  apply("{apiVersion: v1, kind: Secret, metadata: {name: tokens}, stringData: {TOKEN: rotated}}");
  EXPECT_THAT(succeeding(deploy({}, here)), StartsWith("hello updated"));
  EXPECT_TRUE(comes_to_have("TOKEN=rotated\n"));
}

TEST_P(DeployerSuite, OnlyWhatChangedIsBuiltOrRolledOut) {
  probe().append("func.yaml", "deploy: {labels: [{key: team, value: a}]}\n");
  succeeding(deploy({"-e", "OLD=1"}));
  const auto first = built();
  const auto generation = integer_at(workload(), {"metadata", "generation"});
  const auto saved = probe().read("func.yaml");
  const auto again = deploy();
  EXPECT_THAT(succeeding(again), StartsWith("hello unchanged"));
  const auto names_only_the_context = testing::MatchesRegex("note: using the current context [^\n]*\n");
  EXPECT_THAT(again.err, names_only_the_context);
  EXPECT_EQ(integer_at(workload(), {"metadata", "generation"}), generation);
  EXPECT_EQ(probe().read("func.yaml"), saved);

  probe().replace("func.yaml", "value: a", "value: b");
  const auto reconfigured = deploy({"-e", "OLD-", "-e", "NEW=2"});
  EXPECT_THAT(succeeding(reconfigured), StartsWith("hello updated"));
  EXPECT_THAT(reconfigured.err, names_only_the_context);
  EXPECT_TRUE(comes_to_have("NEW=2\n", "OLD="));
  EXPECT_EQ(text_at(workload(), {"metadata", "labels", "team"}), "b");

  // A project without sources or builds still has the image's name.
  for (const auto* file : {".func/slipway-v1", "function.go"}) remove_tree(probe().directory() / file);
  EXPECT_THAT(succeeding(deploy({"--build=false"})), StartsWith("hello unchanged"));
  probe().replace("func.yaml", "runtime: go", "runtime: cobol");
  succeeding(deploy({"--image", deployed_image(probe()), "--push=false"}));
  EXPECT_EQ(built(), first);
}

TEST_P(DeployerSuite, AVersionThatCannotRunFailsAtOnceWhileTheLastOneServes) {
  EXPECT_EQ(deploy({"-e", "CRASH=1"}).code, 1);
  succeeding(deploy({"-e", "VERSION=1"}));
  const auto saved = probe().read("func.yaml");
  const auto crashed = deploy({"-e", "CRASH=1", "-e", "VERSION=2"});
  EXPECT_EQ(crashed.code, 1);
  EXPECT_THAT(crashed.err, AllOf(HasSubstr("exited with code 3"), HasSubstr("the kettle is empty"),
                                 Not(HasSubstr("is not ready after"))));

  const auto absent =
      fmt::format("{}@sha256:{}", cut(deployed_image(probe()), "@").before, std::string(64, '0'));
  EXPECT_THAT(deploy({"--image", absent}).err, AllOf(HasSubstr(absent + ") cannot start"), HasSubstr("Image"),
                                                     Not(HasSubstr("is not ready after"))));
  EXPECT_EQ(answer_of(probe(), "/slow"), "version 1\n");
  EXPECT_EQ(probe().read("func.yaml"), saved);
}

TEST_P(DeployerSuite, TheLastWordsOfACrashAreShownByInvokeAndKeptByLogs) {
  succeeding(deploy());
  EXPECT_THAT(probe().func({"logs", "--previous"}).err, HasSubstr("no pod of hello has been restarted"));
  Background followed{probe().func_command({"logs"})};
  EXPECT_THAT(probe().func({"invoke", "/die"}).err,
              AllOf(HasSubstr("exited with code 4"), HasSubstr("the kettle has burst")));
  ASSERT_TRUE(eventually([&] { return probe().func({"invoke", "/again"}).code == 0; }));

  const auto once = [](const std::string& log) {
    const auto later = cut(log, "the kettle has burst\n").after;
    return contains(later, "asked for /again\n") && !contains(later, "burst");
  };
  EXPECT_TRUE(eventually([&] { return once(followed.output()); })) << followed.output();
  EXPECT_TRUE(once(succeeding(probe().func({"logs", "--follow=false", "--since", "1h"}))));
  EXPECT_EQ(succeeding(probe().func({"logs", "--previous", "--tail", "1"})), "the kettle has burst\n");
  EXPECT_EQ(succeeding(probe().func({"logs", "--follow=false", "--tail", "1"})), "asked for /again\n");
  EXPECT_THAT(succeeding(probe().func({"describe", "-o", "plain"})), HasSubstr("\nRestarts 1\n"));
  followed.interrupt();
}

TEST_P(DeployerSuite, TriggersFollowTheSubscriptions) {
  need_eventing();
  apply(R"({apiVersion: eventing.knative.dev/v1, kind: Trigger, metadata: {name: hello-trigger-mine},
            spec: {broker: default, subscriber: {uri: "http://elsewhere"}}})");
  succeeding(probe().func({"subscribe", "--filter", "type=a"}));
  succeeding(probe().func({"subscribe", "--source", "shop"}));
  EXPECT_THAT(deploy().err, AllOf(HasSubstr(R"(the Broker "shop")"), HasSubstr("nothing was written")));
  need_eventing({"shop"});
  succeeding(deploy());
  EXPECT_THAT(names_of(trigger_kind), SizeIs(3));

  probe().replace("func.yaml", "  - source: shop\n", "");
  probe().replace("func.yaml", "type: a", "type: b");
  EXPECT_THAT(succeeding(deploy()), StartsWith("hello updated"));
  auto names = names_of(trigger_kind);
  ASSERT_EQ(std::erase(names, "hello-trigger-mine"), 1U);
  ASSERT_THAT(names, SizeIs(1));
  const auto trigger = object(trigger_kind, names[0]);
  EXPECT_EQ(text_at(trigger, {"spec", "filter", "attributes", "type"}), "b");
  EXPECT_EQ(text_at(items_at(trigger, {"metadata", "ownerReferences"})[0], {"uid"}),
            kube::uid_of(workload()));

  apply(fmt::format(R"({{apiVersion: eventing.knative.dev/v1, kind: Trigger, metadata: {{name: by-hand}},
                        spec: {{broker: other, subscriber: {{uri: "http://hello.{}.svc"}}}}}})",
                    space));
  const auto described = parse_json(succeeding(probe().func({"describe", "-o", "json"})));
  const auto subscriptions = items_at(described, {"subscriptions"});
  ASSERT_THAT(subscriptions, SizeIs(2));
  EXPECT_EQ(text_at(subscriptions[0], {"broker"}), "other");
  EXPECT_FALSE(flag_at(subscriptions[0], {"ready"}));
  EXPECT_NE(text_at(subscriptions[0], {"reason"}), "");
  EXPECT_EQ(text_at(subscriptions[1], {"type"}), "b");
  EXPECT_EQ(flag_at(subscriptions[1], {"ready"}), GetParam().variable == "KNATIVE_DIR");

  succeeding(probe().func({"delete"}));
  EXPECT_THAT(names_of(trigger_kind), ElementsAre("by-hand", "hello-trigger-mine"));
}

TEST_P(DeployerSuite, AnObjectThatIsNoFunctionIsNeverTouched) {
  const auto* pod =
      "{metadata: {labels: {a: b}}, spec: {containers: [{name: a, image: absent.invalid/app}]}}";
  const auto foreign_workload =
      deployer != "knative" ? fmt::format(
                                  "{{apiVersion: apps/v1, kind: Deployment, metadata: {{name: hello}}, spec: "
                                  "{{replicas: 0, selector: {{matchLabels: {{a: b}}}}, template: {}}}}}",
                                  pod)
                            : fmt::format(
                                  "{{apiVersion: serving.knative.dev/v1, kind: Service, metadata: {{name: "
                                  "hello}}, spec: {{template: {}}}}}",
                                  pod);
  for (const auto& [kind, yaml] :
       {std::pair<std::string, std::string>{
            service_kind,
            "{apiVersion: v1, kind: Service, metadata: {name: hello}, spec: {ports: [{port: 1}]}}"},
        {workload_kind, foreign_workload}}) {
    apply(yaml);
    const auto before = object(kind);
    EXPECT_THAT(deploy().err, HasSubstr("exists and is not this function's"));
    EXPECT_THAT(probe().func({"delete"}).err, HasSubstr("there is no function hello"));
    EXPECT_EQ(list(), JsonArray{});
    EXPECT_EQ(value_at(object(kind), {"spec"}), value_at(before, {"spec"}));
    if (kind == service_kind) kubectl({"delete", "service", "hello", "-n", space});
  }
}

TEST_P(DeployerSuite, AMoveRemovesTheOldOnlyWhenTheNewServes) {
  succeeding(deploy());
  const auto first = space;
  const auto second = make_namespace();
  EXPECT_EQ(deploy({"-n", second, "--image", "localhost:1/absent@sha256:" + std::string(64, '0')}).code, 1);
  EXPECT_THAT(list().as_array(), SizeIs(1));
  space = second;
  EXPECT_EQ(list(), JsonArray{});

  EXPECT_THAT(deploy({"-n", second}).err, HasSubstr("removed hello from the namespace " + first));
  EXPECT_THAT(list().as_array(), SizeIs(1));
  EXPECT_THAT(succeeding(deploy()), StartsWith("hello unchanged in " + second));
  space = first;
  EXPECT_EQ(list(), JsonArray{});

  // That the old one is gone already is no obstacle.
  succeeding(slipway({"func", "delete", "hello", "-n", second}));
  succeeding(deploy({"-n", first}));
  EXPECT_THAT(list().as_array(), SizeIs(1));
}

INSTANTIATE_TEST_SUITE_P(Raw, DeployerSuite, testing::Values(Subject{"raw"}));
INSTANTIATE_TEST_SUITE_P(Knative, DeployerSuite, testing::Values(Subject{"knative"}));
INSTANTIATE_TEST_SUITE_P(Keda, DeployerSuite, testing::Values(Subject{"keda"}));
INSTANTIATE_TEST_SUITE_P(RealKnative, DeployerSuite, testing::Values(Subject{"knative", "KNATIVE_DIR"}));
INSTANTIATE_TEST_SUITE_P(RealKeda, DeployerSuite, testing::Values(Subject{"keda", "KEDA_DIR"}));

}  // namespace
}  // namespace slipway::test
