#include <fmt/core.h>

#include <atomic>

#include "slipway/base/text/text.hpp"
#include "support/cluster_fixture.hpp"
#include "support/node_fixture.hpp"
#include "support/places.hpp"

namespace slipway::test {
namespace {

using testkit::AddonContext;
using testkit::Builder;

/// Is a ConfigMap of its name, and becomes ready at the second look.
class Marker : public testkit::Addon {
 public:
  Marker(std::string name, Words needs, std::function<void(const AddonContext&)> first)
      : name_{std::move(name)}, needs_{std::move(needs)}, first_{std::move(first)} {}

  std::string name() const override { return name_; }
  Words dependencies() const override { return needs_; }
  void deploy(const AddonContext& context) const override {
    if (first_) first_(context);
    apply::apply_yaml(context, config_map_yaml(name_));
  }
  void remove(const AddonContext& context) const override {
    apply::delete_yaml(context, config_map_yaml(name_));
  }
  testkit::Readiness ready(const AddonContext&) const override {
    return {++looks > 1 ? Words{} : Words{"a second look"}};
  }
  StringMap diagnostics(const AddonContext&) const override { return {{"../notes", "from " + name_}}; }

  mutable std::atomic<int> looks = 0;

 private:
  std::string name_;
  Words needs_;
  std::function<void(const AddonContext&)> first_;
};

std::shared_ptr<Marker> marker(const std::string& name, const Words& needs = {},
                               const std::function<void(const AddonContext&)>& first = {}) {
  return std::make_shared<Marker>(name, needs, first);
}

TEST(AddonGraph, ACycleOrAMissingDependencyIsNamedBeforeAnythingStarts) {
  const auto refusal = [](const testkit::Addons& addons) {
    return error_of([&] { Builder{{.addons = addons}}.build(); });
  };
  EXPECT_THAT(refusal({marker("a", {"b"}), marker("b", {"c"}), marker("c", {"b"})}),
              HasSubstr("cycle: b -> c -> b"));
  EXPECT_THAT(refusal({marker("a", {"a"})}), HasSubstr("cycle: a -> a"));
  EXPECT_THAT(refusal({marker("a", {"b"})}), HasSubstr("the addon a depends on b, which is not enabled"));
  EXPECT_THAT(refusal({marker("a"), marker("a")}), HasSubstr("given twice"));
  EXPECT_THAT(cluster_directories(), IsEmpty());
}

using Addons = ClusterTest;

TEST_F(Addons, TheyDeployAtOnceButEachAfterItsDependenciesAreReady) {
  std::atomic<int> begun = 0;
  const auto meet = [&](const AddonContext&) {
    ++begun;
    EXPECT_TRUE(eventually([&] { return begun == 2; }));
  };
  const auto left = marker("left", {}, meet);
  const auto right = marker("right", {}, meet);
  environment.enable({marker("top", {"left", "right"},
                             [&](const AddonContext&) { EXPECT_EQ(left->looks + right->looks, 4); }),
                      left, right});
  environment.enable({marker("later", {"top"})});
  EXPECT_EQ(environment.addons().size(), 4U);
  EXPECT_EQ(read_file(environment.write_diagnostics(scratch.path()) / "addons/top/_..%2Fnotes"), "from top");

  EXPECT_THAT(error_of([&] { environment.disable({"left"}); }), HasSubstr("the addon top depends on left"));
  EXPECT_THAT(slipway({"cluster", "addon", "disable", "later", "--kubeconfig", environment.kubeconfig()}).err,
              HasSubstr("part of a program"));
  environment.disable({"left", "later", "top"});
  EXPECT_TRUE(config_map("top").is_null());
  EXPECT_EQ(environment.addons().at(0).name, "right");
}

TEST_F(Addons, AFailureEndsTheOthersAndIsNamed) {
  const auto failure = error_of([&] {
    environment.enable(
        {marker("slow", {}, [](const AddonContext& context) { context.deadline.pause_for(1h); }),
         marker("broken", {}, [](const AddonContext&) { throw Error{"no luck"}; }),
         marker("after", {"broken"})});
  });
  EXPECT_EQ(failure, "addon broken: no luck");
  EXPECT_TRUE(config_map("after").is_null());
  EXPECT_THAT(error_of([&] { environment.enable({marker("after", {"broken"})}); }), HasSubstr("not enabled"));
}

TEST_F(Addons, OneThatNeverBecomesReadySaysWhatItLacks) {
  const auto file = scratch.write("slipway.yaml", R"(version: 1
addons: [{name: mine, manifests: [a.yaml], ready: [{apiVersion: v1, kind: Secret, name: issued},
                                                   {apiVersion: v1, kind: Pod, name: p, condition: Ready}]}])");
  scratch.write("a.yaml", config_map_yaml("a"));
  apply(
      "{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {containers: [{name: c, image: "
      "a.invalid/b}]}}");
  const Words target{"--kubeconfig", environment.kubeconfig()};
  const auto enable = [&](Duration timeout) {
    const auto outcome = slipway({"cluster", "addon", "enable", "mine", "--config", file, "--timeout",
                                  format_duration(timeout), target[0], target[1]});
    EXPECT_EQ(outcome.code, 1);
    return outcome.err;
  };
  EXPECT_TRUE(says_at_timeout(
      enable,
      AllOf(HasSubstr("addon mine: not ready"), HasSubstr("secret/issued in default (it does not exist)"),
            HasSubstr("no Ready condition yet; pod/p is pending")),
      2s));
  EXPECT_THAT(succeeding(slipway({"cluster", "addon", "list", target[0], target[1]})),
              AllOf(HasSubstr("pending"), HasSubstr("cert-manager")));
  EXPECT_EQ(slipway({"cluster", "addon", "enable", "kong"}).code, 2);
}

TEST_F(Addons, DisablingSparesWhatWasThereBeforeIsSharedOrWasReplaced) {
  apply(namespace_yaml("before"));
  for (const std::string name : {"one", "two"}) {
    const auto yaml = namespace_yaml("before") + config_map_yaml("shared") + config_map_yaml(name);
    environment.enable(
        {testkit::make_addon({.name = name, .manifests = {{apply::Source::Kind::text, yaml}}})});
  }
  environment.disable({"one"});
  EXPECT_EQ(kubectl({"get", "configmaps", "-o", "name"}), "configmap/shared\nconfigmap/two\n");
  kubectl({"replace", "--force", "-f", "-"}, config_map_yaml("two"));
  environment.disable({"two"});
  EXPECT_EQ(kubectl({"get", "configmaps", "-o", "name"}), "configmap/two\n");
  EXPECT_EQ(text_at(get("/api/v1/namespaces/before"), {"status", "phase"}), "Active");
}

TEST_F(Addons, WhatSomeoneElseMadeUnderOneOfItsNamesNeverBecomesItsOwn) {
  const auto enable = [&](const std::string& yaml) {
    return error_of([&] {
      environment.enable(
          {testkit::make_addon({.name = "a", .manifests = {{apply::Source::Kind::text, yaml}}})});
    });
  };
  // The record of a deployment that failed has no UIDs, like one of 0.1.
  EXPECT_THAT(enable(config_map_yaml("made") + config_map_yaml("refused", "{bad key: x}")),
              HasSubstr("bad key"));
  kubectl({"create", "configmap", "refused", "--from-literal=a=b"});
  environment.disable({"a"});
  EXPECT_EQ(kubectl({"get", "configmaps", "-o", "name"}), "configmap/refused\n");

  EXPECT_EQ(enable(crd_yaml("Widget") + config_map_yaml("replaced")), "no error");
  kubectl({"replace", "--force", "-f", "-"},
          crd_yaml("Widget", "{other: {type: string}}") + config_map_yaml("replaced"));
  EXPECT_THAT(enable(crd_yaml("Widget")), HasSubstr("its own, different CRD"));
  EXPECT_EQ(enable(config_map_yaml("replaced")), "no error");
  environment.disable({"a"});
  EXPECT_FALSE(config_map("replaced").is_null());
}

TEST_F(Addons, DisablingRefusesANamespaceOrCrdThatHoldsObjectsOfOthers) {
  scratch.write("chart/Chart.yaml", "{apiVersion: v2, name: chart, version: 1.0.0}");
  scratch.write("chart/templates/all.yaml", crd_yaml("Gadget") + config_map_yaml("charted"));
  const auto addon = [](const std::string& name, const std::string& yaml) {
    return testkit::AddonDefinition{.name = name, .manifests = {{apply::Source::Kind::text, yaml}}};
  };
  auto base = addon("base", namespace_yaml("shop") + crd_yaml("Widget"));
  base.namespace_name = "shop";
  base.helm = {.chart = scratch / "chart"};
  environment.enable({testkit::make_addon(base)});
  environment.enable(
      {testkit::make_addon(addon("alpha", instance_yaml("Widget", "w", "{}", "namespace: shop")))});
  EXPECT_THAT(error_of([&] { environment.disable({"base"}); }),
              AllOf(HasSubstr("widget.test.slipway.dev/w in shop"), Not(HasSubstr("charted")),
                    Not(HasSubstr("secret/"))));

  apply(instance_yaml("Gadget", "mine"));
  Words disable{"cluster", "addon", "disable", "base", "alpha", "--kubeconfig", environment.kubeconfig()};
  EXPECT_THAT(slipway(disable).err,
              AllOf(HasSubstr("gadget.test.slipway.dev/mine in default"), Not(HasSubstr("/w in shop"))));
  EXPECT_EQ(environment.addons().size(), 2U);
  disable.emplace_back("--delete-contents");
  succeeding(slipway(disable));
  EXPECT_TRUE(get("/api/v1/namespaces/shop").is_null());
}

TEST_F(Addons, OneUsesButNeverChangesACrdOfTheClustersOwn) {
  kubectl({"apply", "-f", "-"}, crd_yaml("Widget"));
  const auto enable = [&](const std::string& yaml) {
    environment.enable(
        {testkit::make_addon({.name = "a", .manifests = {{apply::Source::Kind::text, yaml}}})});
  };
  EXPECT_THAT(error_of([&] { enable(crd_yaml("Widget", "{other: {type: string}}")); }),
              HasSubstr("its own, different CRD widgets.test.slipway.dev"));
  enable(crd_yaml("Widget") + crd_yaml("Gadget") + instance_yaml("Widget", "w"));
  enable(crd_yaml("Gadget", "{other: {type: string}}"));
  environment.disable({"a"});
  EXPECT_EQ(kubectl({"get", "crds", "-o", "jsonpath={.items[*].spec.names.kind}"}), "Widget");
}

TEST_F(Addons, ShippedOnesApplyFromAnotherSource) {
  const auto data = real_data("manifests");
  if (!data) GTEST_SKIP() << "there are no real manifests";
  const auto addon = [&](Words words) {
    words.insert(words.begin(), {"cluster", "addon"});
    words.insert(words.end(), {"--kubeconfig", environment.kubeconfig()});
    return succeeding(slipway(words));
  };
  addon({"enable", "gateway-api", "-k", *data / "gateway-api-standard"});
  addon({"enable", "knative", "-f", *data / "knative-serving-crds", "-f", *data / "knative-eventing-crds"});
  addon({"enable", "kong", "-f", *data / "kong-ingress-install", "--wait=false"});
  EXPECT_THAT(kubectl({"get", "crds", "-o", "name"}),
              AllOf(HasSubstr("/httproutes."), HasSubstr("/brokers."), HasSubstr("/kongplugins.")));
  EXPECT_THAT(addon({"list"}), Not(HasSubstr("pending")));
  addon({"disable", "kong", "knative", "gateway-api"});
  EXPECT_EQ(kubectl({"get", "crds", "-o", "name"}), "");
}

TEST(CertManager, IsReadyOnlyWhenItsWebhookAnswers) {
  const Scratch scratch;
  const auto stand_in = scratch.write("cert-manager.yaml", R"(
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: issuers.cert-manager.io},
 spec: {group: cert-manager.io, scope: Namespaced, names: {kind: Issuer, plural: issuers}, versions: [
   {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}})");
  auto environment = Builder{}
                         .addon(testkit::AddonDefinition{
                             .name = "cert-manager", .manifests = {apply::Source::from_argument(stand_in)}})
                         .build();
  EXPECT_TRUE(environment.addons().at(0).readiness);
  apply::apply_yaml(environment, R"(
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: silent}, webhooks: [
  {name: webhook.cert-manager.io, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {url: 'https://127.0.0.1:1'},
   rules: [{apiGroups: [cert-manager.io], apiVersions: [v1], resources: [issuers], operations: [CREATE]}]}]})");
  EXPECT_TRUE(eventually(
      [&] { return contains(join(environment.addons().at(0).readiness.pending, ""), "its webhook"); }));
}

using AddonsThatRun = HostTest;

TEST_F(AddonsThatRun, ComeFromManifestsAKustomizationAndAChart) {
  scratch.write("index.html", "hello");
  scratch.write("web.yaml", web_yaml());
  scratch.write("check/kustomization.yaml", "resources: [job.yaml]");
  scratch.write(
      "check/job.yaml",
      R"({apiVersion: batch/v1, kind: Job, metadata: {name: check}, spec: {template: {spec: {restartPolicy: Never,
    containers: [{name: main, image: "box:1", args: [sh, -c, "until /busybox wget -qO- http://web.shop; do /busybox sleep 0.2; done"]}]}}}})");
  scratch.write("chart/Chart.yaml", "{apiVersion: v2, name: chart, version: 1.0.0}");
  scratch.write("chart/templates/pod.yaml",
                pod_yaml("{{ .Release.Name }}", "echo {{ add .Values.number 1 }}; /busybox sleep 1000"));
  const auto file = scratch.write("slipway.yaml", fmt::format(R"(version: 1
cluster: {{kind: node}}
images: [{{program: {}, tag: "box:1", add: {{/www/: index.html}}}}]
addons:
  - {{name: check, dependsOn: [web], manifests: [{{kustomize: check}}]}}
  - {{name: web, namespace: shop, manifests: [web.yaml]}}
  - {{name: charted, namespace: charts, helm: {{chart: chart, values: {{number: 41}}}}}}
)",
                                                              component("busybox").string()));
  const ScopedVariable elsewhere{"HELM_KUBECONTEXT", "another"};
  succeeding(slipway({"cluster", "create", "dev", "--config", file}));
  const auto dev = cluster::NamedCluster::open("dev");
  const ScopedVariable kubeconfig{"KUBECONFIG", dev.kubeconfig()};
  EXPECT_EQ(kubectl({"logs", "job/check"}), "hello");
  EXPECT_TRUE(eventually([] { return kubectl({"logs", "-n", "charts", "charted"}) == "42\n"; }));
  const auto listed = parse_json(succeeding(slipway({"cluster", "addon", "list", "dev", "-o", "json"})));
  for (const auto& each : items_at(listed, {"addons"}).first(3)) {
    EXPECT_EQ(text_at(each, {"status"}), "ready");
  }

  const Path written = trim(succeeding(slipway({"cluster", "diagnose", "dev", "-d", scratch / "out"})));
  EXPECT_EQ(read_file(written / "pods/charts/charted/main.log"), "42\n");
  EXPECT_THAT(read_file(written / "events.txt"), HasSubstr("Started Pod/charted in charts"));
  EXPECT_TRUE(path_exists(written / "servers/kubelet.log"));

  remove_tree(scratch / "web.yaml");
  succeeding(slipway({"cluster", "addon", "disable", "dev", "web", "check", "charted"}));
  EXPECT_EQ(kubectl({"get", "deployments,jobs,secrets", "-A", "-o", "name"}), "");
}

}  // namespace
}  // namespace slipway::test
