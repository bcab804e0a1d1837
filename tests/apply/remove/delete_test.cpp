#include <future>
#include <thread>

#include "slipway/base/text/text.hpp"
#include "slipway/kube/kubeconfig.hpp"
#include "slipway/kube/object.hpp"
#include "slipway/net/tls/certificates.hpp"
#include "support/cluster_fixture.hpp"
#include "support/places.hpp"
#include "support/programs.hpp"

namespace slipway::test {
namespace {

using Delete = ClusterTest;

const std::string held = "finalizers: [test.slipway.dev/hold]";
const std::string release = R"({"metadata":{"finalizers":null}})";

TEST_F(Delete, GoesInReverseAndTakesAbsenceAsDone) {
  apply(namespace_yaml("shop") + config_map_yaml("c") + deployment_yaml("d"));
  EXPECT_EQ(remove(namespace_yaml("shop") + config_map_yaml("c") + config_map_yaml("never") +
                   instance_yaml("Unknown", "u") + deployment_yaml("d")),
            "unknown.test.slipway.dev/u absent\ndeployment.apps/d deleted\nconfigmap/never "
            "absent\nconfigmap/c deleted\nnamespace/shop deleted\n");
}

TEST_F(Delete, AMisspeltKindIsNotTakenForAnAbsentOne) {
  for (const auto* type : {"apiVersion: v1, kind: Configmap", "apiVersion: v1, kind: Deployment"}) {
    EXPECT_THAT(error_of([&] { remove(std::string{"{metadata: {name: a}, "} + type + "}"); }),
                HasSubstr("has no kind"));
  }
  EXPECT_THAT(error_of([&] { remove(config_map_yaml("a"), {.namespace_name = ".."}); }),
              HasSubstr("cannot be a namespace"));
}

TEST_F(Delete, WaitsWithoutTheRightToWatch) {
  apply(config_map_yaml("c"));
  kubectl({"create", "role", "r", "--resource=configmaps", "--verb=get,delete"});
  kubectl({"create", "rolebinding", "r", "--role=r", "--user=jo"});
  auto jo = environment.connection();
  jo.impersonate.user = "jo";
  EXPECT_TRUE(eventually([&] {
    return error_of([&] { apply::delete_yaml(kube::Endpoint{jo}, config_map_yaml("c")); }) == "no error";
  }));
  EXPECT_TRUE(config_map("c").is_null());
}

TEST_F(Delete, KeepsAControllerUntilItsResourcesAreGone) {
  const auto input =
      crd_yaml("Widget") + deployment_yaml("operator") + instance_yaml("Widget", "w", "{}", held);
  const std::string widget = "/apis/test.slipway.dev/v1/namespaces/default/widgets/w";
  apply(input);
  const auto attempt = [&](Duration timeout) {
    try {
      return remove(input, {.timeout = timeout});
    } catch (const apply::Incomplete& failure) {
      return failure.report().summary() + ": " + failure.message();
    } catch (const TimedOut& early) {
      return early.message();
    }
  };
  EXPECT_TRUE(says_at_timeout(
      attempt,
      AllOf(StartsWith("1 deleted, 2 skipped: "),
            HasSubstr("widget.test.slipway.dev/w in default: held by the finalizer test.slipway.dev/hold"))));

  patch(widget, release);
  EXPECT_EQ(apply::delete_yaml(environment, input).summary(), "2 deleted, 1 absent");
}

TEST_F(Delete, WaitsUntilTheObjectIsGone) {
  const auto input = config_map_yaml("c", "{}", held);
  apply(input);
  const std::jthread controller{[&] {
    if (eventually([&] { return kube::is_terminating(config_map("c")); })) {
      patch("/api/v1/namespaces/default/configmaps/c", release);
    }
  }};
  EXPECT_EQ(remove(input), "configmap/c deleted\n");
  EXPECT_TRUE(config_map("c").is_null());
}

TEST_F(Delete, ANamespaceGoesWithoutControllersButNeverBeforeItsContent) {
  apply(namespace_yaml("shop") + config_map_yaml("plain", "{}", "namespace: shop") +
        config_map_yaml("stuck", "{}", "namespace: shop, " + held));
  EXPECT_EQ(remove(namespace_yaml("shop"), {.wait = false}), "namespace/shop deleted\n");
  EXPECT_TRUE(kube::is_terminating(get("/api/v1/namespaces/shop")));

  patch("/api/v1/namespaces/shop/configmaps/stuck", release);
  remove(namespace_yaml("shop"));
  EXPECT_EQ(apply(namespace_yaml("shop")), "namespace/shop created\n");
  EXPECT_THAT(items_at(get("/api/v1/namespaces/shop/configmaps"), {"items"}), testing::SizeIs(0));
}

TEST_F(Delete, ANamespaceWithManyObjectsAlsoWaitsForTheLast) {
  auto content = config_map_yaml("stuck", "{}", "namespace: shop, " + held);
  for (int i = 0; i < 40; ++i)
    content += config_map_yaml("plain-" + std::to_string(i), "{}", "namespace: shop");
  apply(namespace_yaml("shop") + content);
  remove(namespace_yaml("shop"), {.wait = false});
  EXPECT_TRUE(kube::is_terminating(get("/api/v1/namespaces/shop")));
  EXPECT_THAT(items_at(get("/api/v1/namespaces/shop/configmaps"), {"items"}), testing::SizeIs(1));

  patch("/api/v1/namespaces/shop/configmaps/stuck", release);
  remove(namespace_yaml("shop"));
  EXPECT_TRUE(get("/api/v1/namespaces/shop").is_null());
}

TEST_F(Delete, RemindsTheServerOfACrdWhoseCleanupHasFailed) {
  const std::string crd = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/widgets.test.slipway.dev";
  apply(crd_yaml("Widget"), {.wait = true});
  apply(instance_yaml("Widget", "one"));
  // Nothing answers this webhook, so the server cannot read an instance that is stored in the other version.
  patch(crd, R"({"spec": {
    "conversion": {"strategy": "Webhook", "webhook": {"conversionReviewVersions": ["v1"], "clientConfig": {"url": "https://127.0.0.1:1"}}},
    "versions": [{"name": "v1", "served": true, "storage": false, "schema": {"openAPIV3Schema": {"type": "object"}}},
                 {"name": "v2", "served": true, "storage": true, "schema": {"openAPIV3Schema": {"type": "object"}}}]}})");
  ASSERT_TRUE(eventually([&] {
    return contains(
        client.send({.path = "/apis/test.slipway.dev/v2/namespaces/default/widgets/one"}, deadline).body,
        "conversion webhook");
  }));

  auto removing = std::async(std::launch::async, [&] { return remove(crd_yaml("Widget")); });
  EXPECT_TRUE(eventually([&] {
    return !text_at(get(crd), {"metadata", "annotations", "slipway.dev/cleanup-resumed"}).empty();
  }));
  patch(crd, R"({"spec": {"conversion": {"strategy": "None", "webhook": null}}})");
  EXPECT_THAT(removing.get(), HasSubstr("widgets.test.slipway.dev deleted"));
}

TEST_F(Delete, LeavesANamespaceToAControllerThatMayBeThere) {
  const auto phase_after_deleting = [&](const std::string& name, const kube::Connection& connection) {
    apply(namespace_yaml(name));
    apply::delete_yaml(kube::Endpoint{connection}, namespace_yaml(name), {.wait = false});
    return text_at(get("/api/v1/namespaces/" + name), {"status", "phase"});
  };
  EXPECT_EQ(phase_after_deleting("alone", environment.connection()), "");
  auto foreign = environment.connection();
  foreign.ca_pem.insert(0, net::make_authority("another").certificate_pem);
  EXPECT_EQ(phase_after_deleting("foreign", foreign), "Terminating");

  kubectl({"create", "serviceaccount", "default"});  // as a snapshot may bring
  EXPECT_EQ(phase_after_deleting("still-alone", environment.connection()), "");

  // The trace of a controller manager that is down.
  apply(config_map_yaml("kube-root-ca.crt", "{}", "namespace: kube-public"));
  EXPECT_EQ(phase_after_deleting("attended", environment.connection()), "Terminating");
  testkit::Cleaner own{client};
  const auto name = own.make_namespace();
  apply(config_map_yaml("a", "{}", "namespace: " + name));
  own.clean({}, testkit::Cleaner::Until::empty);
  EXPECT_TRUE(config_map("a", name).is_null());
  EXPECT_TRUE(kube::is_terminating(get("/api/v1/namespaces/" + name)));
}

TEST(SlowController, StillHasNamespacesLeftToIt) {
  const Scratch scratch;
  const ScopedVariable stalled{
      "TEST_ASSET_KUBE_CONTROLLER_MANAGER",
      scratch.script("kube-controller-manager", "[ \"$1\" = --version ] || exec sleep 1000\nexec " +
                                                    component("kube-controller-manager").string() +
                                                    " --version")};
  const auto cluster = testkit::Builder{}.options({.controllers = cluster::Controllers::core}).build();
  apply::apply_yaml(cluster, namespace_yaml("shop"));
  // Longer than the interval at which Slipway considers doing the controller's work.
  EXPECT_TRUE(fails_at_timeout(
      [&](Duration timeout) { apply::delete_yaml(cluster, namespace_yaml("shop"), {.timeout = timeout}); },
      HasSubstr("still terminating"), 12s));
}

TEST_F(Delete, NamesTheCurrentContextOnlyWhenItWritesThere) {
  const auto file = scratch.write("config", kube::format_kubeconfig(environment.connection(), "production"));
  const ScopedVariable current{"KUBECONFIG", scratch / "absent" + ":" + file};
  const auto errors_of = [](Words words) {
    words.insert(words.end(), {"-f", "-"});
    return slipway(words, config_map_yaml("a")).err;
  };
  for (const auto& words : {Words{"apply"}, {"delete"}, {"apply", "--kubeconfig", file}}) {
    EXPECT_THAT(errors_of(words), HasSubstr("using the current context \"production\""));
  }
  for (const auto& words :
       {Words{"diff"}, {"wait"}, {"delete", "--dry-run"}, {"apply", "--context=production"}}) {
    EXPECT_THAT(errors_of(words), Not(HasSubstr("current context")));
  }
  EXPECT_THAT(errors_of({"cluster", "addon", "enable", "a", "--kubeconfig", file}),
              HasSubstr("\"production\""));
  EXPECT_THAT(slipway({"func", "delete", "absent"}).err, HasSubstr("\"production\""));
  const auto existing = scratch.write("slipway.yaml", "{version: 1, cluster: {kind: existing}}");
  EXPECT_THAT(slipway({"run", "--config", existing, "--", "true"}).err, HasSubstr("\"production\""));
}

}  // namespace
}  // namespace slipway::test
