#include <fmt/core.h>

#include "slipway/base/text/encoding.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/kube/kubeconfig.hpp"
#include "slipway/testkit/shortfall.hpp"
#include "support/background.hpp"
#include "support/cluster_fixture.hpp"
#include "support/node_fixture.hpp"
#include "support/webhook.hpp"

namespace slipway::test {
namespace {

using testkit::Builder;

const cluster::Options bare{.controllers = cluster::Controllers::none};
constexpr auto secret_yaml = R"(---
apiVersion: v1
kind: Secret
metadata: {name: s, annotations: {copy: hunter2}}
stringData: {password: hunter2}
)";

std::string everything_in(const Path& directory) {
  std::string text;
  for (const auto& entry : std::filesystem::recursive_directory_iterator{directory}) {
    if (entry.is_regular_file()) text += read_file(entry);
  }
  return text;
}

TEST(FailedBuild, RemovesOnlyAClusterThatItMade) {
  const Scratch scratch;
  const auto wrong =
      scratch.write("wrong.yaml", config_map_yaml("fine") + config_map_yaml("wrong", "{'a b': c}"));
  EXPECT_THAT(error_of([&] { Builder{}.options(bare).manifests(wrong).build(); }),
              HasSubstr("configmap/wrong"));
  EXPECT_EQ(slipway({"cluster", "create", "dev", "-f", wrong, "--diagnostics", scratch / "out"}).code, 1);
  EXPECT_THAT(cluster_directories(), IsEmpty());
  EXPECT_THAT(everything_in(scratch / "out"), HasSubstr("name: fine"));

  const auto own = Builder{}.options(bare).build();
  EXPECT_THAT(error_of([&] { Builder{}.existing(own).manifests(wrong).build(); }),
              HasSubstr("configmap/wrong"));
  EXPECT_THAT(testkit::read_object(own.client(), {"v1", "ConfigMap", "fine"}), testkit::exists());
}

TEST(Diagnostics, RunWritesThemOnlyWhenItsCommandFails) {
  const Scratch scratch;
  const auto run_with = [&](const std::string& script) {
    return slipway(
        {"run", "--controllers=none", "-f", "-", "--diagnostics", scratch / "out", "--", "sh", "-c", script},
        secret_yaml);
  };
  succeeding(run_with("true"));
  EXPECT_FALSE(path_exists(scratch / "out"));
  const auto outcome = run_with("exit 3");
  EXPECT_EQ(outcome.code, 3);
  const auto written = list_directory(scratch / "out").at(0);
  EXPECT_THAT(outcome.err, HasSubstr(written.string()));
  EXPECT_THAT(read_file(written / "objects/secrets.yaml"), HasSubstr("password: '***'"));
  EXPECT_THAT(read_file(written / "servers/kube-apiserver.log"), Not(IsEmpty()));
  EXPECT_FALSE(path_exists(written / "errors.txt"));
  const auto text = everything_in(written);
  for (const auto& secret : Words{"hunter2", to_base64("hunter2"), "PRIVATE KEY"}) {
    EXPECT_FALSE(contains(text, secret)) << secret;
  }
}

TEST(Diagnostics, AStoppedClusterStillGivesItsLogs) {
  const Scratch scratch;
  cluster::NamedCluster::create("dev", bare).stop();
  const Path written = trim(succeeding(slipway({"cluster", "diagnose", "dev", "-d", scratch.path()})));
  EXPECT_TRUE(path_exists(written / "servers/etcd.log"));
  EXPECT_THAT(read_file(written / "summary.txt"), HasSubstr("does not answer"));
}

TEST(Users, HaveTheirNameAndGroupsAndNoRights) {
  const Scratch scratch;
  cluster::NamedCluster::create("dev", bare);
  const auto file =
      scratch.write("config", succeeding(slipway({"cluster", "kubeconfig", "dev", "--user", "Zoë, O=x",
                                                  "--group", "b", "--group", "a/b"})));
  EXPECT_EQ(kubectl({"--kubeconfig", file, "auth", "whoami", "-o", "jsonpath={..username} {..groups}"}),
            R"(Zoë, O=x ["b","a/b","system:authenticated"])");
  EXPECT_THAT(error_of([&] { kubectl({"--kubeconfig", file, "get", "secrets"}); }), HasSubstr("Forbidden"));
  EXPECT_THAT(slipway({"cluster", "kubeconfig", "dev", "--user", std::string(65, 'a')}).err,
              HasSubstr("1 to 64"));
}

TEST(EnvtestVariables, AreHonoured) {
  const Words command{"run", "--controllers=none", "--", "true"};
  EXPECT_THAT(slipway(command, {}, {{"KUBEBUILDER_ATTACH_CONTROL_PLANE_OUTPUT", "true"}}).err,
              HasSubstr("Serving securely"));
  EXPECT_THAT(slipway(command, {}, {{"KUBEBUILDER_CONTROLPLANE_START_TIMEOUT", "20ms"}}).err,
              HasSubstr("not ready after 20ms"));
  EXPECT_THAT(slipway(command, {}, {{"KUBEBUILDER_CONTROLPLANE_STOP_TIMEOUT", "soon"}}).err,
              HasSubstr("STOP_TIMEOUT"));
  succeeding(slipway({"run", "--timeout=2m", "--controllers=none", "--", "true"}, {},
                     {{"KUBEBUILDER_CONTROLPLANE_START_TIMEOUT", "20ms"},
                      {"KUBEBUILDER_CONTROLPLANE_STOP_TIMEOUT", "1ms"}}));
  EXPECT_TRUE(eventually([] { return cluster_processes().empty(); }));
}

using ExistingCluster = ClusterTest;

TEST_F(ExistingCluster, IsUsedWhenTheVariableOrTheFileSaysSo) {
  const ScopedVariable existing{"USE_EXISTING_CLUSTER", "True"};
  Builder{}.yaml(config_map_yaml("a")).build();
  EXPECT_FALSE(config_map("a").is_null());
  const auto file = scratch.write("slipway.yaml", "{version: 1, cluster: {kind: existing}}");
  succeeding(slipway({"run", "--config", file, "-f", "-", "--", "true"}, config_map_yaml("b")));
  EXPECT_FALSE(config_map("b").is_null());
  EXPECT_EQ(slipway({"cluster", "create", "dev", "--config", file}).code, 1);
}

TEST_F(ExistingCluster, IsPassedOverIfItLacksWhatWasAskedFor) {
  const auto lacks = [&](const cluster::Options& options) {
    return testkit::shortfall_of(environment.connection(), options).value_or("nothing");
  };
  const auto minor = text_at(get("/version"), {"minor"});
  EXPECT_EQ(lacks({.kubernetes_version = "1." + minor, .controllers = cluster::Controllers::none}),
            "nothing");
  EXPECT_EQ(lacks({.kubernetes_version = "1.99"}), "Kubernetes 1.99");
  EXPECT_EQ(lacks({.node = true}), "a node");
  EXPECT_EQ(lacks({.feature_gates = {"A=true"}}), "flags or feature gates");
  EXPECT_EQ(lacks({.etcd_args = {"--quota-backend-bytes=1"}}), "flags or feature gates");
  EXPECT_EQ(lacks({.system = {.dns_search = {"example.com"}}}), "its own settings");

  const ScopedVariable existing{"USE_EXISTING_CLUSTER", "true"};
  const auto own = Builder{}.options({.controllers = cluster::Controllers::core}).build();
  EXPECT_NE(own.connection().server, environment.connection().server);
}

TEST_F(ExistingCluster, OneThatIsNotSlipwaysHasUsersByImpersonation) {
  auto foreign = environment.connection();
  foreign.ca_pem += "\n";
  const auto user = Builder{}.existing(kube::Endpoint{foreign}).build().user("ann", {"crew"});
  const auto file = scratch.write("config", kube::format_kubeconfig(user, "ann"));
  EXPECT_THAT(kubectl({"--kubeconfig", file, "auth", "whoami"}), AllOf(HasSubstr("ann"), HasSubstr("crew")));
  EXPECT_THAT(kube::Kubeconfig{{.path = file}}.connection().impersonate.groups, ElementsAre("crew"));
}

constexpr auto webhooks_yaml = R"(
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: test}
webhooks:
  - &first
    name: first.slipway.dev
    sideEffects: None
    admissionReviewVersions: [v1]
    clientConfig: {service: {namespace: a, name: b, path: /check}}
    rules: [{apiGroups: [""], apiVersions: [v1], resources: [secrets], operations: [CREATE]}]
  - <<: *first
    name: pathless.slipway.dev
    clientConfig: {service: {namespace: a, name: b}}
    rules: [{apiGroups: [""], apiVersions: [v1], resources: [limitranges], operations: [CREATE]}]
)";

HttpReply serve_webhooks(const HttpRequest& request) {
  if (!request.target.starts_with("/convert")) {
    return refusing_webhook(std::string{cut(request.target, "?").before} + ".")(request);
  }
  auto review = parse_json(request.body);
  Json objects = value_at(review, {"request", "objects"});
  for (auto& each : objects.as_array()) {
    set_at(each, {"apiVersion"}, value_at(review, {"request", "desiredAPIVersion"}));
    set_at(each, {"status", "converted"}, true);
  }
  set_at(review, {"response"},
         JsonObject{{"uid", text_at(review, {"request", "uid"})},
                    {"result", to_json_object({{"status", "Success"}})},
                    {"convertedObjects", objects}});
  return {.body = to_json(review), .headers = {{"Content-Type", "application/json"}}};
}

void try_webhooks(Builder builder) {
  const Scratch scratch;
  const auto file = scratch.write("all.yaml", webhooks_yaml + config_map_yaml("passed-over") +
                                                  crd_yaml("Widget") + crd_yaml("Widget") + R"(
    - {name: v2, served: true, storage: false, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}})");
  const auto built = builder.crds(file).webhooks(file).conversions({"widgets.test.slipway.dev"}).build();
  const auto& place = *built.webhook_endpoint();
  const HttpServer server{serve_webhooks, net::Credential{place.certificate_pem(), place.key_pem()},
                          place.port()};
  EXPECT_EQ(read_file(place.directory() / "tls.crt") + read_file(place.directory() / "tls.key"),
            place.certificate_pem() + place.key_pem());

  EXPECT_THAT(error_of([&] { apply::apply_yaml(built, secret_yaml); }), HasSubstr("refused by /check."));
  EXPECT_THAT(
      error_of([&] { apply::apply_yaml(built, "{apiVersion: v1, kind: LimitRange, metadata: {name: a}}"); }),
      HasSubstr("refused by /."));
  apply::apply_yaml(built, instance_yaml("Widget", "w"));
  EXPECT_THAT(testkit::read_object(built.client(), {"test.slipway.dev/v2", "Widget", "w"}),
              testkit::has_field("/status/converted", true));
  EXPECT_THAT(testkit::read_object(built.client(), {"v1", "ConfigMap", "passed-over"}), testkit::is_gone());
}

TEST_F(ExistingCluster, ItsWebhooksLeadToTheTestAndGoWithIt) {
  try_webhooks(Builder{}.existing(environment));
  EXPECT_EQ(kubectl({"get", "validatingwebhookconfigurations,mutatingwebhookconfigurations", "-o", "name"}),
            "");
  EXPECT_EQ(kubectl({"get", "crds", "-o", "jsonpath={..conversion.strategy}"}), "None");

  apply(webhooks_yaml);
  EXPECT_THAT(error_of([&] { try_webhooks(Builder{}.existing(environment)); }),
              HasSubstr("a webhook of its own"));
  EXPECT_EQ(kubectl({"get", "validatingwebhookconfigurations", "-o", "jsonpath={..service.name}"}), "b b");
}

TEST_F(ExistingCluster, AKilledRunLeavesNoWebhook) {
  scratch.write("all.yaml", webhooks_yaml + crd_yaml("Widget") + R"(
  conversion: {strategy: Webhook, webhook: {clientConfig: {service: {namespace: a, name: b}}}})");
  const auto file = scratch.write(
      "slipway.yaml", "{version: 1, cluster: {kind: existing}, crds: [all.yaml], webhooks: [all.yaml]}");
  const auto webhooks = [] {
    return kubectl({"get", "crds,validatingwebhookconfigurations", "-o", "jsonpath={..clientConfig.url}"});
  };
  auto command =
      slipway_command({"run", "--config", file, "--", "sh", "-c", "echo testing; exec sleep 1000"});
  command.new_session = true;
  const Background run{command};
  ASSERT_TRUE(run.says("testing"));
  EXPECT_THAT(webhooks(), AllOf(HasSubstr("/convert"), HasSubstr("/check")));
  kill(-run.pid(), SIGKILL);
  EXPECT_TRUE(eventually([&] { return webhooks().empty(); }));
}

TEST_F(ExistingCluster, OnlyCrdsThatATestInstalledAreChanged) {
  const ScopedVariable elsewhere{"SLIPWAY_STATE_DIR", scratch / "state"};
  const auto install = [&](const std::string& yaml) {
    return error_of([&] { Builder{}.existing(environment).crds(scratch.write("crds.yaml", yaml)).build(); });
  };
  const auto crds = [] { return kubectl({"get", "crds", "-o", "json"}); };
  const std::string other = "{other: {type: string}}";
  kubectl({"apply", "-f", "-"}, crd_yaml("Widget"));
  apply(crd_yaml("Gadget"));
  const auto before = crds();
  EXPECT_EQ(install(crd_yaml("Widget") + crd_yaml("Gadget")), "no error");
  EXPECT_THAT(install(crd_yaml("Widget", other) + crd_yaml("Gadget", other) + crd_yaml("Gizmo")),
              AllOf(HasSubstr("different CRD widgets."), HasSubstr("different CRD gadgets.")));
  EXPECT_EQ(crds(), before);

  EXPECT_EQ(install(crd_yaml("Gizmo")), "no error");
  EXPECT_EQ(install(crd_yaml("Gizmo", other)), "no error");
  EXPECT_THAT(crds(), HasSubstr("\"other\""));
  kubectl({"apply", "-f", "-"}, crd_yaml("Gizmo", other));
  EXPECT_THAT(install(crd_yaml("Gizmo")), HasSubstr("different CRD gizmos."));
}

TEST(Kubebuilder, ItsDirectoriesAreTakenAsTheyAre) {
  const Scratch project;
  project.write("config/crd/bases/widgets.yaml", crd_yaml("Widget"));
  project.write("config/crd/bases/gadgets.yaml", crd_yaml("Gadget"));
  for (const std::string plural : {"widgets", "gadgets"}) {
    project.write("config/crd/patches/webhook_in_" + plural + ".yaml", fmt::format(R"(
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {{name: {}.test.slipway.dev}}
spec: {{conversion: {{strategy: Webhook, webhook: {{clientConfig: {{service: {{namespace: a, name: b}}}}}}}}}}
)",
                                                                                   plural));
  }
  project.write("config/crd/kustomization.yaml", R"(resources: [bases/widgets.yaml, bases/gadgets.yaml]
patches:
- path: patches/webhook_in_widgets.yaml
#- path: patches/webhook_in_gadgets.yaml
)");
  project.write("config/webhook/kustomization.yaml",
                "{resources: [manifests.yaml, service.yaml], configurations: [names.yaml]}");
  project.write("config/webhook/manifests.yaml", webhooks_yaml);
  project.write("config/webhook/service.yaml", "{apiVersion: v1, kind: Service, metadata: {name: b}}");
  for (const auto* name :
       {"crd/kustomizeconfig.yaml", "webhook/kustomizeconfig.yaml", "webhook/names.yaml"}) {
    project.write(Path{"config"} / name, "nameReference: [{kind: Service}]");
  }
  const auto built =
      Builder::from_file(
          project.write("slipway.yaml", "{version: 1, crds: [config/crd], webhooks: [config/webhook]}"))
          .options(bare)
          .build();
  const ScopedVariable kubeconfig{"KUBECONFIG", built.kubeconfig()};
  EXPECT_EQ(kubectl({"get", "crds", "-o", "jsonpath={..conversion.strategy}"}), "None Webhook");
  EXPECT_THAT(kubectl({"get", "validatingwebhookconfiguration/test", "-o", "jsonpath={..url}"}),
              StartsWith(built.webhook_endpoint()->url() + "/check"));
  EXPECT_EQ(error_of([&] {
              Builder{}
                  .existing(built)
                  .crds(project / "config/crd/")
                  .webhooks(project / "config/webhook/*")
                  .build();
            }),
            "no error");

  // A project that only converts has no manifests.yaml.
  remove_tree(project / "config/webhook/manifests.yaml");
  const auto with_crds = [&](const std::string& path) {
    return error_of(
        [&] { Builder{}.existing(built).crds(project / path).webhooks(project / "config/webhook").build(); });
  };
  EXPECT_EQ(with_crds("config/crd"), "no error");
  EXPECT_THAT(with_crds("config/crd/bases"), HasSubstr("holds no webhook configuration"));
}

using NewNode = HostTest;

TEST_F(NewNode, ItsWebhooksLeadToTheTest) {
  try_webhooks(Builder{}.node());
}

}  // namespace
}  // namespace slipway::test
