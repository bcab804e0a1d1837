#include <gtest/gtest-spi.h>

#include <thread>

#include "slipway/base/text/text.hpp"
#include "slipway/kube/object.hpp"
#include "slipway/testkit/generators.hpp"
#include "slipway/testkit/waits.hpp"
#include "support/cluster_fixture.hpp"
#include "support/http_server.hpp"
#include "support/node_fixture.hpp"
#include "support/places.hpp"

namespace slipway::test {
namespace {

using testkit::has_field;
using testkit::is_gone;
using testkit::make_container;

/// Its tests run in one process, and so on one cluster.
class SharedCluster : public testkit::NamespacePerTest {
 protected:
  SharedCluster() : NamespacePerTest{testkit::Builder{}.yaml(crd_yaml("Widget"))} {}
};

TEST_F(SharedCluster, EventuallySeesChangesAsTheyCome) {
  const auto object = live("v1", "ConfigMap", "a");
  const std::jthread writer{[&] {
    for (const auto* value : {"{v: one}", "{v: two}"}) apply(config_map_yaml("a", value));
  }};
  EXPECT_THAT(object, testkit::eventually(has_field("/data/v", "two")));
  EXPECT_EQ(kube::namespace_of(object.get()), namespace_name);
}

TEST_F(SharedCluster, EventuallyPrintsTheLastStateButNoSecret) {
  apply(
      "{apiVersion: v1, kind: Secret, metadata: {name: a, labels: {phase: early}}, stringData: {key: "
      "hunter2}}");
  const auto matcher = testkit::eventually(has_field("/metadata/labels/phase", "late"), 50ms);
  EXPECT_NONFATAL_FAILURE(EXPECT_THAT(live("v1", "Secret", "a"), matcher),
                          "within 50ms has /metadata/labels/phase = \"late\"");
  EXPECT_NONFATAL_FAILURE(EXPECT_THAT(live("v1", "Secret", "a"), matcher), "    phase: early\n");
  EXPECT_NONFATAL_FAILURE(EXPECT_THAT(live("v1", "Secret", "a"), matcher), "key: '***'");
  EXPECT_NONFATAL_FAILURE(EXPECT_THAT(live("v1", "Secret", "b"), matcher), "which did not exist");
}

TEST_F(SharedCluster, TheCleanerTriesEverythingAndReportsEveryFailure) {
  testkit::Cleaner own{client};
  const auto free = own.make_namespace("first");
  const auto held = testkit::Cleaner{client}.make_namespace("second");
  own.add_namespaces_of("second");
  own.add({"v1", "Namespace", "never-made"});
  own.add({"v1", "Namespace", "kube-system"});
  apply(config_map_yaml("a") + config_map_yaml("b") +
        instance_yaml("Widget", "w", "{}", "namespace: " + free) +
        config_map_yaml("stuck", "{}", "finalizers: [slipway.dev/hold], namespace: " + held));
  own.add({"v1", "ConfigMap", "a"});
  own.add({"v1", "ConfigMap", "absent"});
  own.add({"gone.slipway.dev/v1", "Kind", "absent"});
  own.add_manifest("{not: [yaml");
  own.add_manifest(config_map_yaml("b"));

  EXPECT_THAT(error_of([&] { own.clean({30s}, testkit::Cleaner::Until::empty); }),
              AllOf(StartsWith("cleaning up had 3 failures"), HasSubstr("a manifest"),
                    HasSubstr("kube-system"), HasSubstr(held)));
  for (const auto* name : {"a", "b"}) EXPECT_THAT(live("v1", "ConfigMap", name).get(), is_gone());
  EXPECT_THAT(live("v1", "Namespace", free), testkit::eventually(is_gone()));
  apply(namespace_yaml(free));
  EXPECT_THAT(live("test.slipway.dev/v1", "Widget", "w", free).get(), is_gone());
  EXPECT_NO_THROW(own.clean());
}

TEST_F(SharedCluster, EarlierTestsNamespacesAreDeleted) {
  const auto made = client
                        .list({kube::builtin::namespaces(), {}, "slipway.dev/created-by=slipway"}, Deadline{},
                              {.keep = [](const Json& each) { return !kube::is_terminating(each); }})
                        .items;
  ASSERT_EQ(made.size(), 1U);
  EXPECT_EQ(kube::name_of(made[0]), namespace_name);
  EXPECT_EQ(cluster_directories().size(), 1U);
}

TEST_F(SharedCluster, WaitsSayWhatTheySawLast) {
  const auto deployment = testkit::make_deployment(make_container("web", "example.invalid/web", 8080));
  EXPECT_TRUE(fails_at_timeout(
      [&](Duration timeout) { testkit::wait_for_namespace(client, namespace_name, {timeout}); },
      HasSubstr("it has no workload")));
  apply_object(deployment);
  apply_object(testkit::make_service(deployment));
  apply(instance_yaml("Widget", "w") +
        "status: {conditions: [{type: Ready, status: 'False', reason: Cold}, {type: Old, status: 'True', "
        "observedGeneration: 0}]}");
  const testkit::ObjectName widget{"test.slipway.dev/v1", "Widget", "w"};
  EXPECT_TRUE(fails_at_timeout(
      [&](Duration timeout) { testkit::wait_for_condition(client, widget, "Ready", {timeout}); },
      HasSubstr("Ready=False (Cold")));
  EXPECT_TRUE(fails_at_timeout(
      [&](Duration timeout) { testkit::wait_for_condition(client, widget, "Old", {timeout}); },
      HasSubstr("earlier generation")));
  EXPECT_TRUE(
      fails_at_timeout([&](Duration timeout) { testkit::wait_for_certificate(client, "a", {}, {timeout}); },
                       HasSubstr("no kind Certificate")));
  EXPECT_TRUE(fails_at_timeout(
      [&](Duration timeout) { testkit::wait_for_load_balancer(client, "web", {}, {timeout}); },
      HasSubstr("the type ClusterIP")));
  EXPECT_TRUE(
      fails_at_timeout([&](Duration timeout) { testkit::wait_for_port(client, {"web", 8080}, {timeout}); },
                       HasSubstr("waiting for web:8080: ")));

  const HttpServer server{HttpServer::in_turn({{503}, {.hang_up = true}, {200, "up"}})};
  EXPECT_EQ(testkit::wait_for_http(server.url()), "up");
  EXPECT_TRUE(
      fails_at_timeout([&](Duration timeout) { testkit::wait_for_http(server.url(), 204, {timeout}); },
                       HasSubstr("it answers 200, not 204")));
}

// It runs only for the test below it.
TEST_F(SharedCluster, DISABLED_Fails) {
  apply(config_map_yaml("evidence"));
  FAIL();
}

TEST(Fixtures, WriteDiagnosticsWhenATestFails) {
  const Scratch scratch;
  const auto outcome = run({std::filesystem::read_symlink("/proc/self/exe"),
                            "--gtest_also_run_disabled_tests", "--gtest_filter=*.DISABLED_Fails"},
                           {}, {{"SLIPWAY_DIAGNOSTICS_DIR", scratch.path()}});
  const auto written = list_directory(scratch.path()).at(0);
  EXPECT_THAT(outcome.out, HasSubstr("diagnostics are in " + written.string()));
  EXPECT_THAT(read_file(written / "objects/configmaps.yaml"),
              AllOf(HasSubstr("name: evidence"), Not(HasSubstr("kube-system"))));
}

using Generated = NodeTest;

TEST_F(Generated, ObjectsRunAndTheWaitsSeeIt) {
  kube::Client client{named().connection()};
  auto container = make_container("web", "box:1", 8080);
  set_at(container, {"args"}, JsonArray{"httpd", "-f", "-p", "8080", "-h", "/www"});
  container.at("ports").as_array().emplace_back(JsonObject{{"containerPort", 9}, {"name", "closed"}});
  const auto deployment = testkit::make_deployment(container);
  const auto service = testkit::make_service(deployment, "LoadBalancer", {{8080, 80}});
  for (const auto& object : {deployment, service, testkit::make_ingress(service, "/shop", {{"a", "b"}}),
                             testkit::make_shell_job("job", "box:1", "echo 'it $ran'", {"/busybox", "sh"})}) {
    apply::apply_yaml(named(), to_json(object));
  }
  testkit::wait_for_namespace(client, "default");
  EXPECT_EQ(testkit::wait_for_load_balancer(client, "web"), field("service/web", ".spec.clusterIP"));
  testkit::wait_for_port(client, {"web"});
  EXPECT_TRUE(
      fails_at_timeout([&](Duration timeout) { testkit::wait_for_port(client, {"web", 9}, {timeout}); },
                       HasSubstr("connection refused")));
  EXPECT_EQ(testkit::wait_for_http(client, {"web"}, "/index.html"), "hello");
  EXPECT_THAT(testkit::wait_for_http(client, {"web"}, "/none", 404), HasSubstr("Not Found"));
  testkit::wait_for_condition(client, {"batch/v1", "Job", "job"}, "Complete");
  EXPECT_EQ(kubectl({"logs", "job/job"}), "it $ran\n");
  EXPECT_EQ(field("ingress/web", "..port.number"), "80");
}

}  // namespace
}  // namespace slipway::test
