#include <fmt/core.h>

#include <thread>

#include "slipway/base/text/text.hpp"
#include "slipway/function/deploy/resources.hpp"
#include "slipway/kube/local_registry.hpp"
#include "slipway/kube/object.hpp"
#include "support/cluster_fixture.hpp"
#include "support/function_project.hpp"
#include "support/node_fixture.hpp"
#include "support/registry.hpp"

// What a deploy does to a function that is there. No pod runs: a thread calls each workload ready.
namespace slipway::test {
namespace {

using function::resources::knative_services;
using kube::builtin::deployments;

constexpr auto visibility = "networking.knative.dev/visibility";
const std::string prebuilt_image = "example.invalid/hello@sha256:" + std::string(64, 'a');

constexpr auto knative_crd = R"(
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: services.serving.knative.dev}
spec:
  group: serving.knative.dev
  names: {kind: Service, plural: services}
  scope: Namespaced
  versions:
  - {name: v1, served: true, storage: true, subresources: {status: {}},
     schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
)";

Json ready_status(const Json& workload) {
  const auto& generation = value_at(workload, {"metadata", "generation"});
  if (const auto replicas = integer_at(workload, {"spec", "replicas"})) {
    JsonObject status{{"observedGeneration", generation}};
    for (const auto* key : {"replicas", "updatedReplicas", "readyReplicas", "availableReplicas"}) {
      status[key] = *replicas;
    }
    return status;
  }
  return JsonObject{{"observedGeneration", generation},
                    {"url", "http://hello.example.invalid"},
                    {"conditions", parse_json(R"([{"type": "ConfigurationsReady", "status": "True"},
                                                  {"type": "Ready", "status": "True"}])")}};
}

class FuncRedeploy : public ClusterTest {
 protected:
  void SetUp() override {
    apply(knative_crd + namespace_yaml("dev"), {.wait = true});
    controller_ = std::jthread{[this](const std::stop_token& stop) {
      while (!stop.stop_requested()) {
        for (const auto& resource : {deployments(), knative_services}) call_ready(resource);
        deadline.pause_for(200ms);
      }
    }};
  }

  /// So that the next test can have this cluster.
  void TearDown() override {
    for (const auto* in : {"default", "dev"})
      client.send({.method = "DELETE", .path = kube::builtin::services().path(in, "hello")}, deadline);
    ClusterTest::TearDown();
  }

  /// Returns "created", "updated" or "unchanged".
  std::string deploy(Words flags = {}, const EnvironmentChanges& variables = {}) const {
    flags.insert(flags.begin(), {"deploy", "--image", prebuilt_image, "-o", "json"});
    return text_at(parse_json(succeeding(project.func(flags, variables))), {"action"});
  }
  std::string described(std::string_view key) const {
    return text_at(parse_json(succeeding(project.func({"describe", "-o", "json"}))), {key});
  }
  static std::string path_of(const std::string& deployer, const std::string& in = "default") {
    return (deployer == "raw" ? deployments() : knative_services).path(in, "hello");
  }
  Json pod_of(const std::string& deployer) { return value_at(get(path_of(deployer)), {"spec", "template"}); }
  void announce_node() {
    client.apply(kube::builtin::config_maps(), kube::announce_own_registry(registry.host()), deadline);
  }
  void replace_as(const std::string& manager, const std::string& path, const Json& object) {
    client.request(
        {.method = "PUT", .path = path, .query = {{"fieldManager", manager}}, .body = to_json(object)},
        deadline);
  }
  /// As another program would.
  void change(const std::string& path, const std::function<void(Json&)>& edit) {
    auto object = get(path);
    erase_at(object, {"metadata", "managedFields"});
    edit(object);
    replace_as("someone-else", path, object);
  }

  const FunctionProject project{"go"};
  const Registry registry;

 private:
  void call_ready(const kube::Resource& resource) {
    for (const auto& workload : client.list({resource}, deadline).items) {
      if (value_at(workload, {"status", "observedGeneration"}) ==
          value_at(workload, {"metadata", "generation"}))
        continue;
      client.send(kube::merge_patch(resource.path(kube::namespace_of(workload), "hello") + "/status",
                                    JsonObject{{"status", ready_status(workload)}}),
                  deadline);
    }
  }

  std::jthread controller_;
};

TEST_F(FuncRedeploy, OnlyTheFlagChangesTheDeployerAndNothingMakesAFunctionPublic) {
  deploy();
  const auto visibility_in = [&](const std::string& in) {
    return text_at(get(path_of("knative", in)), {"metadata", "labels", visibility});
  };
  EXPECT_EQ(visibility_in("default"), "");
  project.replace("func.yaml", "deployer: knative", "deployer: raw");
  EXPECT_EQ(deploy({}, {{"FUNC_CONFIG_FILE", scratch.write("config.yaml", "deployer: raw")}}), "unchanged");
  EXPECT_EQ(deploy({}, {{"FUNC_DEPLOYER", "raw"}}), "unchanged");
  EXPECT_THAT(project.func({"deploy"}).err, HasSubstr("keeping the knative deployer"));

  succeeding(project.func({"config", "labels", "add", "--name", visibility, "--value", "cluster-local"}));
  deploy();
  succeeding(project.func({"config", "labels", "remove", "--name", visibility}));
  deploy();
  EXPECT_EQ(visibility_in("default"), "cluster-local");
  deploy({"-n", "dev"});
  EXPECT_EQ(visibility_in("dev"), "cluster-local");

  deploy({"--deployer", "raw"});
  EXPECT_EQ(described("deployer"), "raw");
  deploy({"--deployer", "knative"});
  EXPECT_EQ(visibility_in("dev"), "cluster-local");
  patch(path_of("knative", "dev"),
        fmt::format(R"({{"metadata": {{"labels": {{"{}": null}}}}}})", visibility));
  EXPECT_EQ(deploy(), "unchanged");

  succeeding(project.func({"delete"}));
  EXPECT_EQ(project.setting({"deploy", "namespace"}) + project.setting({"deploy", "deployer"}), "");
}

TEST_F(FuncRedeploy, ANodeRemembersItsOwnSettingsAndFuncYamlStaysAsItIs) {
  announce_node();
  project.append("func.yaml", R"(run: {envs: [{name: A, value: prod}, {name: B, value: prod}]}
deploy: {namespace: default, deployer: knative}
)");
  const auto before = project.read("func.yaml");
  deploy({"--deployer", "raw", "-n", "dev", "-e", "A=dev", "-e", "B-", "-e", "C=dev", "--domain", "dev.test",
          "--base-image", "local", "--registry-insecure"});
  EXPECT_EQ(succeeding(project.func({"deploy"})), "hello unchanged in dev: http://hello.dev.svc\n");
  EXPECT_EQ(described("namespace"), "dev");
  EXPECT_EQ(project.read("func.yaml"), before);
  const auto elsewhere =
      project.func({"deploy", "--dry-run", "--image", prebuilt_image}, {{"KUBECONFIG", "/dev/null"}});
  EXPECT_THAT(succeeding(elsewhere),
              AllOf(HasSubstr("serving.knative.dev"), HasSubstr("name: B"), Not(HasSubstr(": dev"))));

  project.replace("func.yaml", "A, value: prod", "A, value: edited");
  deploy({"-e", "C-"});
  EXPECT_THAT(to_json(value_at(get(path_of("raw", "dev")), {"spec"})),
              AllOf(HasSubstr("edited"), Not(HasSubstr("prod")), Not(HasSubstr(R"("name":"C")"))));
  succeeding(project.func({"delete"}));
  EXPECT_EQ(project.setting({"deploy", "deployer"}), "knative");
}

TEST_F(FuncRedeploy, WhatWasBuiltForANodeIsNotTheLastBuildElsewhere) {
  REQUIRE_TOOLCHAIN("go");
  announce_node();
  const auto released = succeeding(project.func({"build", "--registry", registry.host()}));
  project.replace("function.go", "Hello", "Howdy");
  succeeding(project.func({"deploy"}));
  EXPECT_NE(described("image"), trim(released));
  EXPECT_THAT(
      succeeding(project.func({"deploy", "--dry-run", "--build=false"}, {{"KUBECONFIG", "/dev/null"}})),
      HasSubstr(released));
}

TEST_F(FuncRedeploy, AWatchSeesAnIgnoredFileThatTheCompilerRead) {
  REQUIRE_TOOLCHAIN("go");
  project.write(".funcignore", "assets\n");
  project.write("assets/word", "one");
  project.write("word.go",
                "package function\nimport _ \"embed\"\n//go:embed assets/word\nvar word string\n"
                "func init() { println(word) }\n");
  Background watch{project.func_command({"deploy", "--watch", "--registry", registry.host()})};
  ASSERT_TRUE(watch.says("watching for changes"));
  const auto first = described("image");
  project.write("assets/word", "two");
  EXPECT_TRUE(eventually([&] { return described("image") != first; }, 4min));
  EXPECT_EQ(watch.interrupt(), 130);
}

TEST_F(FuncRedeploy, ATriggerStaysWithItsSubscriptionAndKeepsWhatOthersSet) {
  auto crd = std::string{knative_crd};
  for (const auto& [from, to] :
       StringMap{{"serving", "eventing"}, {"services", "triggers"}, {"Service", "Trigger"}}) {
    while (contains(crd, from)) crd.replace(crd.find(from), from.size(), to);
  }
  apply(crd, {.wait = true});
  const auto trigger = [](int number) {
    return fmt::format("/apis/eventing.knative.dev/v1/namespaces/default/triggers/hello-function-trigger-{}",
                       number);
  };
  project.append("func.yaml", R"(deploy:
  subscriptions:
  - {source: first}
  - {source: shop, filters: {type: a, gone: a}}
)");
  deploy();
  change(trigger(1), [](Json& object) {
    set_at(object, {"spec", "delivery", "retry"}, 5);
    set_at(object, {"spec", "subscriber", "uri"}, "/orders");
    set_at(object, {"spec", "filter", "attributes", "tenant"}, "theirs");
  });
  EXPECT_EQ(deploy(), "unchanged");

  project.replace("func.yaml", "  - {source: first}\n", "");
  project.replace("func.yaml", "type: a, gone: a}}", "type: b}}\n  - {source: last}");
  deploy();
  const auto spec = value_at(get(trigger(1)), {"spec"});
  EXPECT_EQ(integer_at(spec, {"delivery", "retry"}), 5);
  EXPECT_EQ(text_at(spec, {"subscriber", "uri"}), "/orders");
  EXPECT_EQ(string_map_at(spec, {"filter", "attributes"}), (StringMap{{"tenant", "theirs"}, {"type", "b"}}));
  EXPECT_EQ(text_at(get(trigger(0)), {"spec", "broker"}), "last");
}

TEST_F(FuncRedeploy, ATagThatCannotBeResolvedReplacesThePods) {
  const Words words{"deploy", "--build=false", "--image", registry.host() + "/absent:1"};
  succeeding(project.func(words));
  EXPECT_TRUE(eventually([&] { return succeeding(project.func(words)).starts_with("hello updated"); }));
}

class FuncRedeployBy : public FuncRedeploy, public testing::WithParamInterface<std::string> {
 protected:
  static JsonArray& containers_of(Json& workload) {
    return find_at(workload, {"spec", "template", "spec", "containers"})->as_array();
  }
  void add_entries_that_will_go() {
    apply(config_map_yaml("gone") + "---\n{apiVersion: v1, kind: ServiceAccount, metadata: {name: gone}}");
    project.append("func.yaml", R"(run:
  envs: [{name: gone, value: a}, {value: '{{ configMap:gone }}'}]
  volumes: [{configMap: gone, path: /gone}]
deploy:
  labels: [{key: gone, value: a}]
  annotations: {gone: a}
  serviceAccountName: gone
  options: {resources: {limits: {cpu: 777m}}}
)");
  }
  std::string without_history(const std::string& path) {
    auto object = get(path);
    erase_at(object, {"metadata", "managedFields"});
    return to_json(object);
  }

  const std::string deployer = GetParam();
  const std::string plain = project.read("func.yaml");
};

TEST_P(FuncRedeployBy, WhatOthersSetStaysAndWhatFuncYamlDroppedGoes) {
  add_entries_that_will_go();
  deploy({"--deployer", deployer});
  const auto mark = [](Json& object) {
    set_at(object, {"metadata", "labels", "theirs"}, "label");
    set_at(object, {"metadata", "annotations", "theirs"}, "annotation");
  };
  change(path_of(deployer), [&](Json& workload) {
    mark(workload);
    mark(*find_at(workload, {"spec", "template"}));
    set_at(workload, {"metadata", "finalizers"}, JsonArray{"example.com/theirs"});
    set_at(workload, {"spec", "template", "spec", "nodeSelector", "theirs"}, "node");
    if (deployer == "knative") set_at(workload, {"spec", "traffic"}, parse_json(R"([{"tag": "theirs"}])"));
    auto& container = containers_of(workload).front();
    auto& variables = find_at(container, {"env"})->as_array();
    variables.insert(variables.begin(), JsonObject{{"name", "THEIRS"}, {"value", "variable"}});
    set_at(container, {"resources", "limits", "memory"}, "1Gi");
    set_at(container, {"readinessProbe", "periodSeconds"}, 7);
    containers_of(workload).insert(containers_of(workload).begin(),
                                   JsonObject{{"name", "side"}, {"image", "car"}});
  });
  const auto service = kube::builtin::services().path("default", "hello");
  if (deployer == "raw") {
    patch(path_of(deployer) + "/scale", R"({"spec": {"replicas": 5}})");
    change(service, [&](Json& object) {
      mark(object);
      find_at(object, {"spec", "ports"})
          ->as_array()
          .push_back(JsonObject{{"name", "metrics"}, {"port", 9090}});
      find_at(object, {"metadata", "ownerReferences"})
          ->as_array()
          .push_back(
              JsonObject{{"apiVersion", "v1"}, {"kind", "ConfigMap"}, {"name", "theirs"}, {"uid", "1"}});
    });
  }
  ASSERT_TRUE(eventually([&] {
    const auto live = get(path_of(deployer));
    return value_at(live, {"status", "observedGeneration"}) == value_at(live, {"metadata", "generation"});
  }));
  EXPECT_EQ(deploy(), "unchanged");
  EXPECT_EQ(described("image"), prebuilt_image);

  project.write("func.yaml", plain);
  EXPECT_EQ(deploy(), "updated");
  EXPECT_THAT(without_history(path_of(deployer)),
              AllOf(Not(HasSubstr("gone")), Not(HasSubstr("777m")), HasSubstr("THEIRS"), HasSubstr("1Gi"),
                    HasSubstr(R"("theirs":"label")"), HasSubstr(R"("image":"car")"),
                    HasSubstr(deployer == "raw" ? R"("replicas":5)" : R"("tag":"theirs")")));
  if (deployer == "raw") {
    EXPECT_THAT(without_history(service),
                AllOf(Not(HasSubstr("gone")), HasSubstr("9090"), HasSubstr("ConfigMap")));
  }
}

TEST_P(FuncRedeployBy, DefaultsGiveWayToOthersAndFuncYamlDoesNot) {
  apply(namespace_yaml("dapr-system"));
  deploy({"--deployer", deployer});
  change(path_of(deployer), [](Json& workload) {
    set_at(workload, {"spec", "template", "metadata", "annotations", "dapr.io/enabled"}, "theirs");
    auto& container = containers_of(workload).front();
    set_at(container, {"livenessProbe", "httpGet", "path"}, "/theirs");
    set_at(find_at(container, {"env"})->as_array().back(), {"value"}, "theirs");
  });
  const auto values = [&] {
    const auto pod = pod_of(deployer);
    const auto& container = items_at(pod, {"spec", "containers"}).front();
    return Words{text_at(pod, {"metadata", "annotations", "dapr.io/enabled"}),
                 text_at(container, {"livenessProbe", "httpGet", "path"}),
                 text_at(items_at(container, {"env"}).back(), {"value"})};
  };
  deploy();
  EXPECT_EQ(values(), (Words{"theirs", "/theirs", "theirs"}));

  project.write("func.yaml", plain + R"(run: {envs: [{name: ADDRESS, value: ours}]}
deploy: {annotations: {dapr.io/enabled: ours}, healthEndpoints: {liveness: /ours}}
)");
  deploy();
  EXPECT_EQ(values(), (Words{"ours", "/ours", "ours"}));
  project.write("func.yaml", plain);
  deploy();
  EXPECT_EQ(values(), (Words{"true", "/health/liveness", "0.0.0.0"}));
}

TEST_P(FuncRedeployBy, WhatOthersMountOrReadStaysAndReachesThePods) {
  add_entries_that_will_go();
  deploy({"--deployer", deployer});
  change(path_of(deployer), [](Json& workload) {
    set_at(containers_of(workload).front(), {"envFrom"},
           parse_json(R"([{"secretRef": {"name": "theirs", "optional": true}}])"));
    containers_of(workload).push_back(parse_json(
        R"({"name": "side", "image": "car", "volumeMounts": [{"name": "config-map-gone", "mountPath": "/a"}]})"));
  });
  project.write("func.yaml", plain);
  deploy();
  EXPECT_THAT(to_json(value_at(pod_of(deployer), {"spec", "volumes"})), HasSubstr("config-map-gone"));
  EXPECT_THAT(to_json(pod_of(deployer)), Not(HasSubstr("/gone")));
  for (const auto* password : {"old", "new"}) {
    EXPECT_EQ(deploy(), "unchanged");
    apply(fmt::format("{{apiVersion: v1, kind: Secret, metadata: {{name: theirs}}, stringData: {{a: {}}}}}",
                      password));
    const auto before = pod_of(deployer);
    deploy();
    EXPECT_NE(pod_of(deployer), before);
  }
}

TEST_P(FuncRedeployBy, AnObjectWithoutARecordLosesOnlyWhatADeployWrote) {
  add_entries_that_will_go();
  const auto objects = parse_json(succeeding(project.func(
      {"deploy", "--dry-run", "-o", "json", "--deployer", deployer, "--image", prebuilt_image})));
  project.write("func.yaml", plain);
  for (const auto* manager : {"func", "slipway"}) {
    client.request({.method = "POST",
                    .path = Path{path_of(deployer)}.parent_path(),
                    .query = {{"fieldManager", manager}},
                    .body = to_json(items_at(objects, {"items"}).front())},
                   deadline);
    patch(path_of(deployer), R"({"metadata": {"labels": {"theirs": "label"}}})");
    deploy();
    EXPECT_THAT(without_history(path_of(deployer)),
                AllOf(Not(HasSubstr("gone")), Not(HasSubstr("777m")), HasSubstr("theirs")));
    succeeding(slipway({"func", "delete", "hello"}));
  }
}

TEST_P(FuncRedeployBy, PodsAreReplacedWhenWhatTheyReadChanges) {
  const auto set_secret = [&](const std::string& data, const std::string& labels = "{}") {
    apply(fmt::format("{{apiVersion: v1, kind: Secret, metadata: {{name: db, labels: {}}}, stringData: {}}}",
                      labels, data));
  };
  const auto digest = [&] {
    return text_at(pod_of(deployer), {"metadata", "annotations", "slipway.dev/configuration"});
  };
  project.append("func.yaml", R"(run:
  envs: [{name: PASSWORD, value: '{{ secret:db:password }}'}]
  volumes: [{configMap: settings, path: /settings}]
)");
  apply(config_map_yaml("settings"));
  set_secret("{password: old}");
  deploy({"--deployer", deployer});
  std::set digests{digest()};
  set_secret("{password: old, unread: a}", "{a: b}");
  EXPECT_EQ(deploy(), "unchanged");

  set_secret("{password: new}");
  deploy();
  EXPECT_TRUE(digests.insert(digest()).second);
  patch(kube::builtin::config_maps().path("default", "settings"), R"({"binaryData": {"a": "AA=="}})");
  deploy();
  EXPECT_TRUE(digests.insert(digest()).second);

  // The same values in another Secret give another digest, so it cannot be computed from a guess.
  client.request({.method = "DELETE", .path = kube::builtin::secrets().path("default", "db")}, deadline);
  set_secret("{password: new}");
  deploy();
  EXPECT_TRUE(digests.insert(digest()).second);
}

INSTANTIATE_TEST_SUITE_P(Both, FuncRedeployBy, testing::Values("raw", "knative"),
                         [](const auto& each) { return each.param; });

}  // namespace
}  // namespace slipway::test
