// Knative's gateway, and moves between deployers while requests and events go on.

#include <fmt/core.h>

#include "function/deploy/fixture.hpp"
#include "slipway/base/environment.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/kube/object.hpp"
#include "support/background.hpp"

namespace slipway::test {
namespace {

/// The parameter says whether Knative is the real one.
class Serving : public FunctionTest, public testing::WithParamInterface<bool> {
 protected:
  void SetUp() override {
    REQUIRE_TOOLCHAIN("go");
    if (GetParam() && !env("KNATIVE_DIR")) GTEST_SKIP() << "KNATIVE_DIR is not set";
    FunctionTest::SetUp();
    if (IsSkipped() || HasFailure()) return;
    GetParam() ? need_real("knative", "KNATIVE_DIR") : need_knative();
    need_eventing();
  }

  std::string url() { return std::string{trim(succeeding(probe().func({"describe", "-o", "url"})))}; }
  static std::string from_host(const std::string& url) {
    return run({"curl", "-sf", "-m", "60", "--noproxy", "*", url}).out;
  }

  /// What answers at the cluster IP that the function's name had before it went to Knative.
  std::string from_former_address() const {
    for (const auto& name : names_of(service_kind)) {
      if (!name.starts_with("hello-former-")) continue;
      const auto address = text_at(object(service_kind, name), {"spec", "clusterIP"});
      return slipway({"cluster", "exec", "test", "--", "curl", "-sf", "-m", "10", "--noproxy", "*",
                      "http://" + address + "/slow"})
          .out;
    }
    return {};
  }

  /// It sends events with the IDs 1, 2 and so on, and prints those that the Broker has taken.
  Command sender() const {
    constexpr auto script = R"(for id in $(seq 100000); do
      curl -sf --noproxy '*' -H "ce-id: $id" -H ce-specversion:1.0 -H ce-type:a -H ce-source:b -d '' "$0" && echo "<$id>"
      sleep 0.05
    done)";
    return slipway_command({"cluster", "exec", "test", "--", "sh", "-c", script,
                            fmt::format("http://broker-ingress.knative-eventing.svc/{}/default", space)});
  }
};

TEST_P(Serving, TheUrlOpensFromTheHostAndPinnedTrafficIsTold) {
  probe().append("func.yaml", "deploy: {annotations: {autoscaling.knative.dev/scale-down-delay: 5m}}\n");
  const auto created = succeeding(probe().func({"deploy", "-e", "VERSION=1"}));
  EXPECT_THAT(url(), testing::MatchesRegex(fmt::format("http://hello.{}.localhost:[0-9]+", space)));
  EXPECT_THAT(created, HasSubstr(url()));
  EXPECT_EQ(from_host(url() + "/slow"), "version 1\n");
  const auto service = object(knative_kind);
  EXPECT_FALSE(string_map_at(service, {"metadata", "annotations"})
                   .contains("autoscaling.knative.dev/scale-down-delay"));

  const auto first = text_at(service, {"status", "latestReadyRevisionName"});
  kubectl({"patch", "services.serving.knative.dev", "hello", "-n", space, "--type=merge", "-p",
           fmt::format(R"({{"spec": {{"traffic": [{{"revisionName": "{}", "percent": 100}}]}}}})", first)});
  EXPECT_THAT(probe().func({"deploy", "-e", "VERSION=2"}).err, HasSubstr("gets no traffic"));
  EXPECT_EQ(from_host(url() + "/slow"), "version 1\n");
  EXPECT_THAT(succeeding(probe().func({"describe", "-o", "plain"})),
              testing::ContainsRegex(fmt::format("Revision [^ ]+ 0% (.*\n)+Revision {} 100% ", first)));
}

TEST_P(Serving, AMoveEitherWayDropsNoRequestAndOneThatFailsIsUndone) {
  succeeding(probe().func({"subscribe"}));
  succeeding(probe().func({"deploy", "-e", "VERSION=first"}));
  const auto inside = fmt::format("http://hello.{}.svc/slow", space);
  const auto outside_url = url() + "/slow";
  Background logs{probe().func_command({"logs"})};
  std::optional<Background> events;
  if (GetParam()) events.emplace(sender());
  Background newcomers{slipway_command(
      {"cluster", "exec", "test", "--", "sh", "-c",
       R"(while :; do curl -sf -m 60 --noproxy '*' "$0" || echo "dropped: $?"; sleep 0.1; done)", inside})};
  std::string version = "first";
  for (const std::string next : {"raw", "knative", "raw"}) {
    // It connects by the old way, and never asks DNS again within the move.
    Background caller{caller_of(inside)};
    ASSERT_TRUE(caller.says("version " + version));
    const auto* new_kind = next == "raw" ? deployment_kind : knative_kind;
    if (version != "knative") {
      // A quota lets the pods come up, and then refuses the new deployer's Trigger, after the Service has
      // changed hands.
      apply(
          "{apiVersion: v1, kind: ResourceQuota, metadata: {name: few}, spec: {hard: "
          "{count/triggers.eventing.knative.dev: 0}}}");
      // Its controller would take half a minute to learn of the new kind.
      kubectl(
          {"patch", "resourcequota", "few", "-n", space, "--subresource=status", "--type=merge", "-p",
           R"({"status": {"hard": {"count/triggers.eventing.knative.dev": 0}, "used": {"count/triggers.eventing.knative.dev": 0}}})"});
      const auto service = kube::resource_version_of(object(service_kind));
      const auto address = text_at(object(service_kind), {"spec", "clusterIP"});
      EXPECT_THAT(probe().func({"deploy", "--deployer", next, "-e", "CRASH=1"}).err,
                  HasSubstr("the kettle is empty"));
      EXPECT_EQ(kube::resource_version_of(object(service_kind)), service);
      EXPECT_THAT(probe().func({"deploy", "--deployer", next, "-e", "VERSION=lost"}).err,
                  AllOf(HasSubstr("quota"), Not(HasSubstr("cannot put"))));
      kubectl({"delete", "resourcequota", "few", "-n", space});
      EXPECT_NE(kube::resource_version_of(object(service_kind)), service);
      EXPECT_EQ(text_at(object(service_kind), {"spec", "clusterIP"}), address);
      EXPECT_TRUE(object(new_kind).is_null());
      EXPECT_TRUE(eventually([&] { return from_host(outside_url) == "version " + version + "\n"; }));
      if (next == "raw") {
        EXPECT_TRUE(eventually([&] { return from_former_address() == "version first\n"; }));
      }
    }

    const auto moved = probe().func({"deploy", "--deployer", next, "-e", "VERSION=" + next});
    succeeding(moved);
    EXPECT_THAT(moved.err, Not(HasSubstr("warning")));
    EXPECT_TRUE(object(next == "raw" ? knative_kind : deployment_kind).is_null());
    EXPECT_THAT(names_of(trigger_kind),
                ElementsAre(StartsWith(next == "raw" ? "hello-trigger-" : "hello-function-trigger-")));
    if (next == "knative") {
      constexpr auto abandoned =
          "kubernetes.io/service-name=hello,"
          "endpointslice.kubernetes.io/managed-by=endpointslice-controller.k8s.io";
      EXPECT_EQ(kubectl({"get", "endpointslices", "-n", space, "-o", "name", "--selector", abandoned}), "");
    }
    version = next;
    EXPECT_TRUE(eventually(
        [&] {
          return caller.output().ends_with("version " + next + "\n") && names_of("api/v1/pods").size() == 1;
        },
        5min));
    EXPECT_EQ(from_host(outside_url), "version " + next + "\n");
    EXPECT_THAT(caller.output(), Not(HasSubstr("dropped"))) << "on the way to " << next;
    caller.interrupt();
  }
  EXPECT_THAT(newcomers.output(), Not(HasSubstr("dropped")));
  newcomers.interrupt();

  if (events) {
    const auto taken = events->output();
    events->interrupt();
    EXPECT_GT(split(taken, '\n').size(), 20U);
    for (const auto id : split(trim(taken), '\n'))
      ASSERT_TRUE(logs.says("got event " + std::string{id}, 2min));
  }
  logs.interrupt();
  succeeding(probe().func({"delete"}));
  EXPECT_TRUE(eventually(
      [&] { return names_of(service_kind).size() <= (GetParam() ? 1U : 0U); }));  // the Broker's channel
  EXPECT_THAT(names_of("apis/networking.internal.knative.dev/v1alpha1/ingresses"), IsEmpty());
}

TEST_P(Serving, WhoLacksARightIsToldOfTheGapBeforeTheMove) {
  succeeding(probe().func({"deploy", "--deployer", "raw"}));
  apply(R"(
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: functions}, rules: [{apiGroups: ["", apps, serving.knative.dev],
 resources: [pods, services, deployments, replicasets], verbs: ["*"]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: functions},
 roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: functions}, subjects: [{kind: User, name: dev}]}
)");
  const auto kubeconfig =
      scratch.write("dev", succeeding(slipway({"cluster", "kubeconfig", "test", "--user", "dev"})));
  const auto moved = probe().func(
      {"deploy", "--deployer", "knative", "--image", deployed_image(probe()), "--kubeconfig", kubeconfig});
  succeeding(moved);
  EXPECT_THAT(moved.err,
              HasSubstr("requests will fail for some seconds, since you may not create endpointslices"));
  EXPECT_EQ(succeeding(probe().func({"invoke", "--data", "ping"})), "ping");
}

INSTANTIATE_TEST_SUITE_P(Knative, Serving, testing::Values(false));
INSTANTIATE_TEST_SUITE_P(RealKnative, Serving, testing::Values(true));

class RealKnative : public FunctionTest {
  void SetUp() override {
    REQUIRE_TOOLCHAIN("go");
    if (!env("KNATIVE_DIR")) GTEST_SKIP() << "KNATIVE_DIR is not set";
    FunctionTest::SetUp();
    if (!IsSkipped() && !HasFailure()) need_real("knative", "KNATIVE_DIR");
  }
};

TEST_F(RealKnative, ARequestAndAnEventOfTheDefaultBrokerEachWakeAFunctionFromZero) {
  probe().append("func.yaml", "deploy: {annotations: {autoscaling.knative.dev/window: 6s}}\n");
  succeeding(probe().func({"subscribe", "--filter", "type=wanted"}));
  space = "default";
  succeeding(probe().func({"deploy", "-n", space}));
  const auto sleeps = [&] {
    return eventually(
        [&] { return contains(succeeding(probe().func({"describe", "-o", "plain"})), " 100% 0 ready"); },
        5min);
  };
  ASSERT_TRUE(sleeps());
  EXPECT_EQ(succeeding(probe().func({"invoke", "--data", "ping"})), "ping");
  ASSERT_TRUE(sleeps());
  Background logs{probe().func_command({"logs"})};
  for (const auto* type : {"unwanted", "wanted"}) {
    succeeding(probe().func({"invoke", "-f", "cloudevent", "--type", type, "--id", type, "-t",
                             "http://broker-ingress.knative-eventing.svc/default/default"}));
  }
  EXPECT_TRUE(logs.says("got event <wanted>"));
  EXPECT_THAT(logs.output(), Not(HasSubstr("unwanted")));
  logs.interrupt();
  succeeding(probe().func({"delete"}));
}

class KedaAndRaw : public FunctionTest, public testing::WithParamInterface<bool> {
  void SetUp() override {
    REQUIRE_TOOLCHAIN("go");
    if (GetParam() && !env("KEDA_DIR")) GTEST_SKIP() << "KEDA_DIR is not set";
    FunctionTest::SetUp();
    if (!IsSkipped() && !HasFailure()) GetParam() ? need_real("keda", "KEDA_DIR") : need_knative();
  }
};

TEST_P(KedaAndRaw, TheDeploymentChangesHandsInPlace) {
  succeeding(probe().func({"deploy", "--deployer", "raw", "-e", "VERSION=1"}));
  const auto uid = kube::uid_of(object(deployment_kind));
  Background caller{caller_of(fmt::format("http://hello.{}.svc/slow", space))};
  EXPECT_EQ(probe().func({"deploy", "--deployer", "keda", "-e", "CRASH=1"}).code, 1);
  EXPECT_THAT(succeeding(probe().func({"describe", "-o", "plain"})), HasSubstr("Deployer raw"));

  probe().append("func.yaml", "deploy: {options: {scale: {min: 0}}}\n");
  const auto bridge = fmt::format("hello-interceptor-bridge.{}.svc", space);
  EXPECT_THAT(succeeding(probe().func({"deploy", "--deployer", "keda"})),
              HasSubstr("http://" + bridge + ":8080"));
  EXPECT_EQ(value_at(object(scaled_object_kind), {"spec"}),
            parse_json(fmt::format(R"({{"hosts": ["{}", "hello-interceptor-bridge"],
      "scaleTargetRef": {{"apiVersion": "apps/v1", "kind": "Deployment", "name": "hello", "service": "hello", "port": 80}},
      "replicas": {{"min": 0, "max": 10}}, "scaledownPeriod": 300,
      "scalingMetric": {{"requestRate": {{"targetValue": 100, "window": "1m0s", "granularity": "1s"}}}}}})",
                                   bridge)));
  EXPECT_EQ(answer_of(probe(), "/slow"), "version 1\n");
  EXPECT_THAT(caller.output(), AllOf(HasSubstr("version 1"), Not(HasSubstr("dropped"))));
  caller.interrupt();
  if (GetParam()) {
    kubectl({"patch", "httpscaledobject", "hello", "-n", space, "--type=merge", "-p",
             R"({"spec": {"scaledownPeriod": 5, "scalingMetric": {"requestRate": {"window": "5s"}}}})"});
    ASSERT_TRUE(eventually([&] { return names_of("api/v1/pods").empty(); }, 5min));
    EXPECT_EQ(answer_of(probe(), "/slow"), "version 1\n");
  } else {
    kubectl({"scale", "deployment", "hello", "-n", space, "--replicas=0"});
  }
  ASSERT_TRUE(eventually([&] { return names_of("api/v1/pods").empty(); }, 5min));

  EXPECT_THAT(probe().func({"deploy", "--deployer", "raw"}).err,
              HasSubstr(bridge + ":8080 will stop answering"));
  EXPECT_EQ(answer_of(probe(), "/slow"), "version 1\n");
  EXPECT_EQ(kube::uid_of(object(deployment_kind)), uid);
  EXPECT_THAT(names_of(service_kind), ElementsAre("hello"));
  EXPECT_TRUE(eventually([&] { return names_of(scaled_object_kind).empty(); }));
}

INSTANTIATE_TEST_SUITE_P(Keda, KedaAndRaw, testing::Values(false));
INSTANTIATE_TEST_SUITE_P(RealKeda, KedaAndRaw, testing::Values(true));

}  // namespace
}  // namespace slipway::test
