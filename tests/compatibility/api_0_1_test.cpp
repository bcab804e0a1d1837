// A program as someone wrote it for release 0.1. Do not edit it: it must build and pass with every later one.

#include "slipway/apply/apply.hpp"
#include "slipway/cluster/control_plane.hpp"
#include "slipway/cluster/snapshot.hpp"
#include "slipway/controller/controller.hpp"
#include "slipway/kube/kubeconfig.hpp"
#include "slipway/kube/pod.hpp"
#include "slipway/scorecard/runners.hpp"
#include "slipway/testkit/generators.hpp"
#include "slipway/testkit/gtest.hpp"
#include "slipway/testkit/waits.hpp"
#include "support/places.hpp"

namespace {

using namespace slipway;
using namespace std::chrono_literals;
using testing::HasSubstr;

const std::filesystem::path samples = test::source_directory() / "tests/compatibility/samples/0.1";
const std::string sign =
    "{apiVersion: v1, kind: ConfigMap, metadata: {name: sign, labels: {a: b}}, data: {says: open}}";

struct OwnCluster : kube::Connectable {
  kube::Connection known;

  kube::Connection connection() const override {
    return {known.server, known.ca_pem, known.certificate_pem, known.key_pem};
  }
};

struct OwnAddon : testkit::Addon {
  std::string name() const override { return "own"; }
  std::vector<std::string> dependencies() const override { return {"declared"}; }
  void deploy(const testkit::AddonContext& context) const override { apply::apply_yaml(context, sign); }
  void remove(const testkit::AddonContext& context) const override { apply::delete_yaml(context, sign); }
  testkit::Readiness ready(const testkit::AddonContext&) const override { return {.pending = {}}; }
  StringMap diagnostics(const testkit::AddonContext&) const override { return {{"note", "text"}}; }
};

struct OwnRunner : scorecard::TestRunner {
  std::vector<scorecard::Result> run(const scorecard::Test& test, const scorecard::Bundle&,
                                     const Deadline&) override {
    return {{.name = test.title(), .state = "fail", .errors = {"no"}, .suggestions = {"try"}, .log = "log"}};
  }
  void clean_up() override {}
};

TEST(Api01, Manifests) {
  const cluster::ControlPlane plane{{.node = false,
                                     .kcp = false,
                                     .kubernetes_version = "",
                                     .controllers = cluster::Controllers::none,
                                     .apiserver_args = {},
                                     .feature_gates = {},
                                     .snapshot = "",
                                     .start = {.timeout = 2min, .progress = {}, .stop = {}, .program = {}}}};
  OwnCluster own;
  own.known = kube::Kubeconfig{{.path = plane.kubeconfig(), .context = ""}}.connection();
  const apply::Options options{.namespace_name = "default",
                               .force = true,
                               .dry_run = false,
                               .wait = true,
                               .timeout = 1min,
                               .selector = "a=b",
                               .allow_duplicate_keys = false,
                               .field_manager = "me",
                               .policy = apply::WritePolicy::apply,
                               .applyset = "",
                               .progress = Progress{[](const ProgressEvent&) {}},
                               .stop = {}};

  const apply::Report report = apply::apply_yaml(own, sign, options);
  EXPECT_TRUE(report.ok());
  EXPECT_EQ(report.changes.at(0).object, (kube::ObjectRef{"", "ConfigMap", "default", "sign"}));
  EXPECT_EQ(apply::delete_yaml(kube::Endpoint{plane.connection()}, sign).count(apply::Action::deleted), 1U);
  EXPECT_THROW(apply::apply_yaml(plane, sign, {.namespace_name = "missing"}), apply::Incomplete);
  for (const auto& call : {apply::apply_url, apply::delete_url})
    EXPECT_THROW(call(plane, "no url", {}), Error);
  for (const auto& call : {apply::apply_kustomization, apply::delete_kustomization})
    EXPECT_THROW(call(plane, samples / "none", {}), Error);

  const kube::Pod pod{plane, "missing", "default"};
  EXPECT_THROW(pod.logs({.container = "a",
                         .follow = false,
                         .previous = false,
                         .timestamps = true,
                         .tail_lines = 1,
                         .since = 1s}),
               Error);
  EXPECT_THROW(
      pod.exec({"true"}, {.container = "a", .input = "", .on_output = {}, .on_errors = {}, .timeout = 1min}),
      Error);
  EXPECT_THROW(pod.forward_port(80, {.local_port = 0}).local_port(), Error);
}

TEST(Api01, NamedClusters) {
  const auto made = cluster::NamedCluster::create("dev", {.controllers = cluster::parse_controllers("none")});
  const cluster::Snapshot snapshot{"saved"};
  snapshot.take(cluster::NamedCluster::open("dev"), true);
  EXPECT_EQ(cluster::Snapshot::list().at(0).summary().kubernetes_version, made.status().kubernetes_version);
  snapshot.remove();
  try {
    kube::Client{made.user("ali", {"crew"})}.list({.resource = kube::builtin::secrets()}, Deadline{1min});
    ADD_FAILURE() << "a new user has rights";
  } catch (const kube::ApiError& error) {
    EXPECT_EQ(error.code(), 403);
    EXPECT_THAT(error.message() + error.hint(), HasSubstr("ali"));
  }
  EXPECT_FALSE(made.start());
  EXPECT_TRUE(made.stop());
  EXPECT_EQ(made.status().state, cluster::ClusterStatus::State::stopped);
  made.remove();
  EXPECT_TRUE(cluster::NamedCluster::list().empty());
}

class Api01Fixture : public testkit::NamespacePerTest {
 protected:
  Api01Fixture()
      : NamespacePerTest{testkit::Builder::from_file(samples / "slipway.yaml")
                             .conversions()
                             .wait()
                             .addon(std::make_shared<OwnAddon>())} {}
};

TEST_F(Api01Fixture, TestKit) {
  const controller::Controller labeller{
      client,
      {.collection = {.resource = kube::builtin::services(), .namespace_name = namespace_name},
       .needs_work = [](const Json& service) { return !kube::condition_of(service, "Seen").is_true(); },
       .reconcile =
           [&](const Json& service, const Deadline& deadline) {
             const auto path =
                 kube::builtin::services().path(kube::namespace_of(service), kube::name_of(service));
             client.request(kube::merge_patch(path + "/status", parse_json(R"({"status": {"conditions": [
           {"type": "Seen", "status": "True", "reason": "R", "message": "", "lastTransitionTime": "2026-01-02T15:04:05Z"}]}})")),
                            deadline);
           }}};
  const Json service =
      testkit::make_service(testkit::make_deployment(testkit::make_container("web", "web:1", 80)));
  apply_object(service);
  EXPECT_THAT(live("v1", "Service", "web"), testkit::eventually(testkit::has_condition("Seen"), 1min));
  EXPECT_EQ(text_at(testkit::wait_for_condition(client, testkit::ObjectName::of(service), "Seen",
                                                {.timeout = 1min}),
                    {"kind"}),
            "Service");
  EXPECT_THAT(testkit::make_ingress(service, "/"), testkit::has_field("/kind", "Ingress"));

  EXPECT_THAT(live("v1", "ConfigMap", "sign", "default").get(), testkit::exists());
  EXPECT_EQ(environment.addons().size(), 2U);
  environment.disable({"own"});
  EXPECT_THAT(live("v1", "ConfigMap", "sign", "default"), testkit::eventually(testkit::is_gone()));
  EXPECT_THAT(environment.webhook_endpoint()->url(),
              HasSubstr(std::to_string(environment.webhook_endpoint()->port())));
  cleaner.add({"v1", "Service", "web", namespace_name});
}

TEST(Api01, Scorecards) {
  const scorecard::Bundle bundle{samples / "bundle"};
  scorecard::Scorecard card{.configuration = scorecard::Configuration::read(bundle.configuration_file()),
                            .selector = "suite=own",
                            .timeout = 1min,
                            .bundle = bundle,
                            .runner = scorecard::make_auto_runner(std::make_shared<OwnRunner>())};
  const scorecard::Report report = card.run();
  EXPECT_FALSE(report.passed());
  EXPECT_THAT(report.outcomes.at(0).results.at(0).errors, testing::ElementsAre("no"));
  for (const auto& text : {report.to_text(), report.to_json(), report.to_xunit()})
    EXPECT_THAT(text, HasSubstr("mine"));

  const auto fake = std::make_shared<scorecard::FakeRunner>();
  card.runner = fake;
  EXPECT_TRUE(card.run().passed());
  EXPECT_EQ(fake->tests_run().size(), 1U);
  for (const auto& runner :
       {scorecard::make_local_runner(),
        scorecard::make_pod_runner(std::make_shared<kube::Kubeconfig>(),
                                   {.namespace_name = "a", .restricted = true, .keep = false})}) {
    card.runner = runner;
    EXPECT_FALSE(card.run().passed());
  }
}

}  // namespace
