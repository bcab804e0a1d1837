#include <thread>

#include "slipway/kube/object.hpp"
#include "support/cluster_fixture.hpp"
#include "support/programs.hpp"

namespace slipway::test {
namespace {

using Delete = ClusterTest;
using Prune = ClusterTest;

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
  const auto report = failure_of([&] { remove(input, {.timeout = 4s}); });
  EXPECT_EQ(report.summary(), "1 deleted, 2 skipped");
  EXPECT_THAT(report.to_error().message(),
              HasSubstr("widget.test.slipway.dev/w in default: held by the finalizer test.slipway.dev/hold"));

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

TEST_F(Prune, DeletesFormerMembersAndNothingElse) {
  const auto stays = namespace_yaml("home") + config_map_yaml("stays", "{}", "namespace: home");
  apply(config_map_yaml("bystander"));
  apply(config_map_yaml("other-set"), {.applyset = "configmap/other"});
  apply(stays + namespace_yaml("away") + deployment_yaml("goes") +
            config_map_yaml("goes", "{}", "namespace: away"),
        {.applyset = "app"});

  const std::string expected =
      "namespace/home unchanged\nconfigmap/stays unchanged\nconfigmap/goes pruned\ndeployment.apps/goes "
      "pruned\nnamespace/away pruned\n";
  EXPECT_EQ(apply(stays, {.dry_run = true, .applyset = "app"}), expected);
  EXPECT_THAT(slipway({"diff", "-f", "-", "--prune", "--applyset", "app"}, stays).out,
              HasSubstr("-kind: Deployment\n"));
  EXPECT_EQ(apply(stays, {.wait = true, .applyset = "app"}), expected);
  EXPECT_TRUE(get("/api/v1/namespaces/away").is_null());
  EXPECT_FALSE(config_map("bystander").is_null() || config_map("other-set").is_null());

  const auto notes =
      string_map_at(get("/api/v1/namespaces/default/secrets/app"), {"metadata", "annotations"});
  EXPECT_EQ(notes.at("applyset.kubernetes.io/contains-group-kinds"), "ConfigMap,Namespace");
  EXPECT_EQ(notes.at("applyset.kubernetes.io/additional-namespaces"), "home");
}

TEST_F(Prune, UsesKubectlsIdentityButRefusesItsSets) {
  const ScopedVariable enabled{"KUBECTL_APPLYSET", "true"};
  kubectl({"apply", "-n", "default", "--prune", "--applyset=app", "-f", "-"}, config_map_yaml("theirs"));
  const auto id = text_at(config_map("theirs"), {"metadata", "labels", "applyset.kubernetes.io/part-of"});
  EXPECT_THAT(error_of([&] { apply(config_map_yaml("ours"), {.applyset = "app"}); }),
              HasSubstr("an ApplySet of kubectl/"));
  EXPECT_THAT(error_of([&] { apply(config_map_yaml("theirs"), {.applyset = "mine"}); }),
              HasSubstr("member of another ApplySet"));

  kubectl({"delete", "secret/app", "configmap/theirs"});
  apply(config_map_yaml("ours"), {.applyset = "app"});
  EXPECT_EQ(text_at(config_map("ours"), {"metadata", "labels", "applyset.kubernetes.io/part-of"}), id);
}

TEST_F(Prune, DeletesNothingAfterAFailureOrThatHoldsMembers) {
  const apply::Options options{.namespace_name = "shop", .applyset = "app"};
  apply(config_map_yaml("old") + namespace_yaml("shop"), options);
  EXPECT_EQ(failure_of([&] {
              apply(namespace_yaml("shop") + deployment_yaml("new") + config_map_yaml("Bad_Name"), options);
            }).summary(),
            "1 created, 1 unchanged, 1 failed");
  EXPECT_THAT(error_of([&] { apply(config_map_yaml("old"), options); }),
              HasSubstr("deleting namespace/shop would also delete"));
  EXPECT_THAT(error_of([&] { apply(config_map_yaml("old"), {.selector = "!a", .applyset = "app"}); }),
              HasSubstr("a selector cannot go with pruning"));
  EXPECT_EQ(apply(namespace_yaml("shop"), options),
            "namespace/shop unchanged\nconfigmap/old pruned\ndeployment.apps/new pruned\n");
}

TEST_F(Prune, TakesACustomParentOnlyIfItsDefinitionAllows) {
  apply(crd_yaml("Widget") + instance_yaml("Widget", "parent"));
  const apply::Options options{.applyset = "widgets.test.slipway.dev/parent"};
  EXPECT_THAT(error_of([&] { apply(config_map_yaml("a"), options); }),
              HasSubstr("cannot be an ApplySet's parent"));
  kubectl({"label", "crd/widgets.test.slipway.dev", "applyset.kubernetes.io/is-parent-type=true"});
  apply(config_map_yaml("a"), options);
  EXPECT_EQ(apply(config_map_yaml("b"), options), "configmap/b created\nconfigmap/a pruned\n");
}

}  // namespace
}  // namespace slipway::test
