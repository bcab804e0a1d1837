#include <fmt/core.h>

#include "slipway/kube/object.hpp"
#include "support/cluster_fixture.hpp"
#include "support/programs.hpp"

namespace slipway::test {
namespace {

const apply::Options in_app{.applyset = "app"};
const std::string app_parent = "/api/v1/namespaces/default/secrets/app";

class Prune : public ClusterTest {
 protected:
  /// Metadata, as flow-style YAML, that a controller would copy from a ConfigMap.
  std::string labels_of(const std::string& name) {
    return "labels: " + to_json(value_at(config_map(name), {"metadata", "labels"}));
  }

  std::string owned_by(const std::string& path) {
    const auto owner = get(path);
    return fmt::format("ownerReferences: [{{apiVersion: {}, kind: {}, name: {}, uid: {}}}]",
                       text_at(owner, {"apiVersion"}), text_at(owner, {"kind"}), kube::name_of(owner),
                       kube::uid_of(owner));
  }
};

std::string object_yaml(const std::string& api_version, const std::string& kind, const std::string& metadata,
                        const std::string& more = {}) {
  return fmt::format("---\n{{apiVersion: {}, kind: {}, metadata: {{{}}}, {}}}\n", api_version, kind, metadata,
                     more);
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
  EXPECT_EQ(lines_of(apply::delete_applyset(environment, options.applyset)),
            "configmap/b deleted\nwidget.test.slipway.dev/parent configured\n");
  EXPECT_EQ(kubectl({"get", "widget/parent", "-o", "jsonpath={.metadata.labels}{.metadata.annotations}"}),
            "");
}

TEST_F(Prune, ACopiedLabelMakesNoMember) {
  apply(config_map_yaml("origin") + config_map_yaml("replaced") + config_map_yaml("edited") +
            object_yaml("v1", "ConfigMap", "generateName: generated-"),
        {.field_manager = "ci, nightly", .applyset = "app"});
  const auto copy = [&](const std::string& name) { return config_map_yaml(name, "{}", labels_of("origin")); };
  kubectl({"create", "-f", "-"}, copy("created"));
  apply(copy("applied-by-an-operator"), {.field_manager = "operator"});
  apply(copy("applied-outside-the-set"), {.field_manager = "ci, nightly"});

  auto clone = config_map("replaced");
  kubectl({"delete", "configmap/replaced"});
  for (const auto* field : {"uid", "resourceVersion"}) erase_at(clone, {"metadata", field});
  client.request({.method = "POST",
                  .path = "/api/v1/namespaces/default/configmaps",
                  .query = {{"fieldManager", "cloner"}},
                  .body = to_json(clone)},
                 deadline);
  patch("/api/v1/namespaces/default/configmaps/edited", R"({"data": {"by": "another"}})");

  EXPECT_THAT(apply(config_map_yaml("origin"), {.force = true, .applyset = "app"}),
              testing::MatchesRegex("configmap/origin [a-z]+\nconfigmap/edited pruned\n"
                                    "configmap/generated-[a-z0-9]+ pruned\n"));
}

TEST_F(Prune, ASetWithOnlyTheStandardRecordIsJudgedByFieldManagers) {
  apply(config_map_yaml("stays") + config_map_yaml("goes"), in_app);
  patch(app_parent, R"({"metadata": {"annotations": {"slipway.dev/applyset-members": null,
                                                     "slipway.dev/applyset-field-managers": null}}})");
  apply(config_map_yaml("copy", "{}", labels_of("stays")), {.field_manager = "operator"});
  failure_of([&] { apply(config_map_yaml("stays") + config_map_yaml("Bad_Name"), in_app); });

  ProgressLog log;
  EXPECT_EQ(apply(config_map_yaml("stays"), {.applyset = "app", .progress = log.progress()}),
            "configmap/stays unchanged\nconfigmap/goes pruned\n");
  EXPECT_THAT(log.text(), HasSubstr("configmap/copy in default stays"));

  const auto version = kube::resource_version_of(get(app_parent));
  apply(config_map_yaml("stays"), in_app);
  EXPECT_EQ(kube::resource_version_of(get(app_parent)), version);
}

TEST_F(Prune, ASetThatRecordsNoManagerIsDeletedOnlyUnderTheRightOne) {
  apply(config_map_yaml("a"), {.field_manager = "ci", .applyset = "app"});
  patch(app_parent, R"({"metadata": {"annotations": {"slipway.dev/applyset-members": null,
                                                     "slipway.dev/applyset-field-managers": null}}})");
  EXPECT_THAT(slipway({"delete", "--applyset=app"}).err, HasSubstr("pass the --field-manager"));
  EXPECT_EQ(slipway({"delete", "--applyset=app", "--field-manager=ci"}).out,
            "configmap/a deleted\nsecret/app deleted\n");
}

TEST_F(Prune, KnowsAMemberUnderAnotherGroupOrVersion) {
  const std::string common =
      R"(eventTime: "2026-01-01T00:00:00.000000Z", type: Normal, reason: R, action: A, reportingInstance: i, )";
  const auto core_event = object_yaml(
      "v1", "Event", "name: e", common + "reportingComponent: a.b/c, involvedObject: {namespace: default}");
  const auto new_event = object_yaml("events.k8s.io/v1", "Event", "name: e",
                                     common + "reportingController: a.b/c, regarding: {namespace: default}");
  apply(core_event, in_app);
  EXPECT_THAT(apply(new_event, {.dry_run = true, .applyset = "app"}), Not(HasSubstr("pruned")));
  EXPECT_THAT(apply(new_event, in_app), Not(HasSubstr("pruned")));
  EXPECT_FALSE(get("/api/v1/namespaces/default/events/e").is_null());

  const auto boats = [](const std::string& version, const std::string& older) {
    return object_yaml(
               "apiextensions.k8s.io/v1", "CustomResourceDefinition", "name: boats.test.slipway.dev",
               fmt::format("spec: {{group: test.slipway.dev, scope: Namespaced, names: {{kind: Boat, plural: "
                           "boats}}, versions: [{{name: {}, served: true, storage: true, schema: &s "
                           "{{openAPIV3Schema: {{type: object}}}}}}, {}]}}",
                           version, older)) +
           object_yaml("test.slipway.dev/" + version, "Boat", "name: stays");
  };
  EXPECT_THAT(apply(boats("v1", "") + object_yaml("test.slipway.dev/v1", "Boat", "name: goes"), in_app),
              testing::EndsWith("goes created\nevent.events.k8s.io/e pruned\n"));
  EXPECT_THAT(apply(boats("v2", "{name: v1, served: false, storage: false, schema: *s}"), in_app),
              AllOf(HasSubstr("goes pruned"), Not(HasSubstr("stays pruned"))));
}

TEST_F(Prune, RefusesANamespaceOrCrdThatHoldsWhatIsNotTheSets) {
  const auto stays = object_yaml("rbac.authorization.k8s.io/v1", "ClusterRole", "name: stays");
  apply(stays + namespace_yaml("shop") + crd_yaml("Widget") + instance_yaml("Widget", "own") +
            object_yaml("apps/v1", "ControllerRevision", "name: manager, namespace: shop",
                        "revision: 1, data: {}") +
            object_yaml("v1", "Service", "name: web, namespace: shop",
                        "spec: {ports: [{port: 80}], selector: {a: b}}") +
            object_yaml("v1", "Service", "name: external, namespace: shop", "spec: {ports: [{port: 80}]}"),
        in_app);
  const auto in_shop = [](const std::string& name, const std::string& more = {}) {
    return config_map_yaml(name, "{}", "namespace: shop, " + more);
  };
  const auto lease = [](const std::string& name, const std::string& holder) {
    return object_yaml("coordination.k8s.io/v1", "Lease", "namespace: shop, name: " + name,
                       "spec: {holderIdentity: " + holder + "}");
  };
  apply(in_shop("child", owned_by("/api/v1/namespaces/shop/services/web")) + in_shop("kube-root-ca.crt") +
        in_shop("of-a-member-elsewhere", owned_by("/apis/rbac.authorization.k8s.io/v1/clusterroles/stays")) +
        object_yaml("v1", "ServiceAccount", "name: default, namespace: shop") +
        object_yaml("v1", "Endpoints", "name: web, namespace: shop") + lease("led", "manager-5d8-x_1") +
        object_yaml("v1", "Event", "name: e, namespace: shop", "involvedObject: {namespace: shop}"));
  apply(in_shop("grandchild", owned_by("/api/v1/namespaces/shop/configmaps/child")));
  EXPECT_THAT(apply(stays, {.dry_run = true, .applyset = "app"}), HasSubstr("namespace/shop pruned"));

  apply(in_shop("theirs"), {.applyset = "other"});
  apply(instance_yaml("Widget", "foreign") + lease("other", "someone") +
        object_yaml("v1", "Endpoints", "name: external, namespace: shop") +
        in_shop("their-child", owned_by("/api/v1/namespaces/shop/configmaps/theirs")));
  const auto report = failure_of([&] { apply(stays, in_app); });
  EXPECT_EQ(report.summary(), "1 unchanged");
  EXPECT_EQ(
      report.to_error().message(),
      "nothing was pruned: deleting customresourcedefinition.apiextensions.k8s.io/widgets.test.slipway.dev "
      "would also delete what is not the set's:\n  widget.test.slipway.dev/foreign in default\n"
      "deleting namespace/shop would also delete what is not the set's:\n  configmap/their-child in shop\n"
      "  configmap/theirs in shop\n  endpoints/external in shop\n  lease.coordination.k8s.io/other in shop");
  EXPECT_THAT(slipway({"delete", "--applyset", "app"}).err, HasSubstr("configmap/theirs in shop"));
  EXPECT_THAT(slipway({"apply", "--prune", "--applyset=app", "--delete-contents", "-f", "-"}, stays).out,
              HasSubstr("namespace/shop pruned"));
}

TEST_F(Prune, RefusesANamespaceWhoseContentsItCannotList) {
  apply(namespace_yaml("shop") + config_map_yaml("stays"), in_app);
  kubectl({"create", "clusterrole", "r", "--resource=configmaps,secrets,namespaces", "--verb=*"});
  kubectl({"create", "clusterrolebinding", "r", "--clusterrole=r", "--user=jo"});
  const kube::Endpoint jo{environment.user("jo")};
  EXPECT_TRUE(eventually([&] {
    return testing::Value(
        error_of([&] { apply::apply_yaml(jo, config_map_yaml("stays"), in_app); }),
        AllOf(HasSubstr("cannot tell what deleting namespace/shop"), HasSubstr("cannot list pods")));
  }));
  EXPECT_FALSE(kube::is_terminating(get("/api/v1/namespaces/shop")));
}

TEST_F(Prune, ASetIsEmptiedOrDeletedOnlyOnPurpose) {
  apply(config_map_yaml("a"), in_app);
  Words from_pipe{"apply", "--prune", "--applyset=app", "-f", "-"};
  EXPECT_THAT(slipway(from_pipe).err, HasSubstr("<stdin> holds no objects"));
  EXPECT_THAT(error_of([&] { apply("", in_app); }), HasSubstr("<yaml> holds no objects"));
  from_pipe.emplace_back("--allow-empty");
  EXPECT_EQ(slipway(from_pipe).out, "configmap/a pruned\n");
  EXPECT_FALSE(get(app_parent).is_null());

  apply(namespace_yaml("shop") + config_map_yaml("b"), {.namespace_name = "shop", .applyset = "app"});
  const std::string all = "configmap/b deleted\nnamespace/shop deleted\nsecret/app deleted\n";
  EXPECT_EQ(lines_of(apply::delete_applyset(environment, "app", {.namespace_name = "shop", .dry_run = true})),
            all);
  EXPECT_EQ(slipway({"delete", "--applyset", "app", "-n", "shop"}).out, all);
  EXPECT_TRUE(get("/api/v1/namespaces/shop").is_null());
  EXPECT_EQ(slipway({"delete", "--applyset", "app"}).out, "secret/app deleted\n");
  EXPECT_EQ(slipway({"delete", "--applyset", "app"}).out, "secret/app absent\n");

  apply(config_map_yaml("plain"));
  EXPECT_THAT(slipway({"delete", "--applyset", "configmap/plain"}).err,
              HasSubstr("not this ApplySet's parent"));
  EXPECT_EQ(slipway({"delete", "--applyset", "app", "-f", "-"}).code, 2);
  EXPECT_EQ(slipway({"apply", "--allow-empty", "-f", "-"}).code, 2);
}

}  // namespace
}  // namespace slipway::test
