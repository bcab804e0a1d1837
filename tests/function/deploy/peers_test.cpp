#include <fmt/core.h>

#include <regex>

#include "function/deploy/fixture.hpp"
#include "slipway/base/environment.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/kube/object.hpp"
#include "support/places.hpp"

// Both deployers on one cluster, and beside func.
namespace slipway::test {
namespace {

class KnativeAndRaw : public FunctionTest {
 protected:
  void SetUp() override {
    REQUIRE_TOOLCHAIN("go");
    FunctionTest::SetUp();
    if (IsSkipped() || HasFailure()) return;
    need_eventing();
    need_knative();
  }
  std::string list(const std::string& format = "plain") const {
    return succeeding(slipway({"func", "list", "-n", space, "-o", format}));
  }
};

TEST_F(KnativeAndRaw, AllDeployersAreListedTogether) {
  const auto deployed = probe().func({"deploy"});
  succeeding(deployed);
  EXPECT_THAT(deployed.err, HasSubstr("using the knative deployer, since the cluster serves Knative"));
  const FunctionProject other{"go", "http", "other"};
  succeeding(other.func({"deploy", "--deployer", "raw", "-n", space, "--image", deployed_image(probe())}));
  EXPECT_THAT(list(), AllOf(HasSubstr(fmt::format("hello  {}  go       knative", space)),
                            HasSubstr(fmt::format("other  {}  go       raw", space))));
}

class Recorded : public KnativeAndRaw {
 protected:
  /// Without what differs from run to run, and from func's release to release.
  static Json comparable(Json object) {
    erase_at(object, {"status"});
    for (const auto* key : {"managedFields", "uid", "resourceVersion", "generation", "creationTimestamp"}) {
      erase_at(object, {"metadata", key});
    }
    for (const auto* key : {"clusterIP", "clusterIPs"}) erase_at(object, {"spec", key});
    erase_at(object, {"spec", "template", "metadata", "creationTimestamp"});
    erase_at(object, {"spec", "template", "metadata", "annotations", "slipway.dev/configuration"});
    erase_at(object, {"metadata", "annotations", "slipway.dev/deployed-entries"});
    blur(object);
    return object;
  }

  static void blur(Json& value) {
    if (value.is_array()) std::ranges::for_each(value.get_array(), blur);
    if (text_at(value, {}).starts_with("empty-dir-")) value = "empty-dir";
    if (contains(text_at(value, {}), "@sha256:")) value = "image";
    if (!value.is_object()) return;
    if (text_at(value, {"name"}) == "BUILT") erase_at(value, {"value"});
    if (value_at(value, {"name"}) == "") erase_at(value, {"name"});
    erase_at(value, {"uid"});
    for (auto& member : value.get_object()) blur(member.value());
  }

  /// What Slipway does differently on purpose.
  static void correct(Json& deployment, Json& service) {
    const JsonObject selector{{"boson.dev/function", "true"},
                              {"function.knative.dev/name", "orders"},
                              {"function.knative.dev/runtime", "go"}};
    set_at(deployment, {"spec", "selector", "matchLabels"}, selector);
    set_at(service, {"spec", "selector"}, selector);
    auto& container = find_at(deployment, {"spec", "template", "spec", "containers"})->at(0);
    set_at(
        container, {"resources"},
        parse_json(
            R"({"requests": {"cpu": "100m", "memory": "64Mi"}, "limits": {"cpu": "500m", "memory": "256Mi"}})"));
    set_at(container, {"readinessProbe", "periodSeconds"}, 1);
    set_at(container, {"lifecycle", "preStop", "sleep", "seconds"}, 3);
  }

  static std::vector<std::string> lines_of(std::string text) {
    text = std::regex_replace(text, std::regex{R"(\.localhost:\d+)"}, ".example.com");
    std::vector<std::string> lines;
    for (const auto line : split(text, '\n')) {
      if (!contains(line, "@sha256:") && !contains(line, "version: v0.")) lines.emplace_back(line);
    }
    std::ranges::sort(lines);
    return lines;
  }
};

TEST_F(Recorded, TheObjectsAndTheOutputAreFuncs) {
  const auto data = real_data("functions");
  if (!data) GTEST_SKIP() << "there is no ../shared/data";
  space = "shop";
  apply(R"(
{apiVersion: v1, kind: Namespace, metadata: {name: shop}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {color: teal}}
---
{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {password: a}}
---
{apiVersion: v1, kind: Secret, metadata: {name: tokens}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: orders}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: archive}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}}
)");
  need_eventing({"default", "shop"});
  const auto image = succeeding(probe().func({"build", "--push"}));
  probe().write("func.yaml", read_file(*data / "full.func.yaml"));

  for (const std::string deployer : {"raw", "knative"}) {
    const auto recorded = [&](const std::string& file) {
      return comparable(parse_json(read_file(*data / deployer / file)));
    };
    succeeding(probe().func({"deploy", "--deployer", deployer, "--image", std::string{trim(image)}},
                            {{"LOCAL_REGION", "eu-west"}}));
    auto service = recorded("service.json");
    if (deployer == "raw") {
      auto deployment = recorded("deployment.json");
      correct(deployment, service);
      EXPECT_EQ(comparable(object(deployment_kind, "orders")), deployment);
    }
    EXPECT_EQ(comparable(object(deployer == "raw" ? service_kind : knative_kind, "orders")), service);
    JsonArray triggers;
    for (const auto& name : names_of(trigger_kind)) {
      triggers.push_back(comparable(object(trigger_kind, name)));
    }
    EXPECT_EQ(Json(triggers), recorded("triggers.json"));

    for (const std::string format : {"human", "plain", "yaml", "url"}) {
      auto funcs = lines_of(read_file(*data / deployer / ("describe." + format)));
      std::erase(funcs, "subscriptions: []");  // func describes none under raw
      EXPECT_THAT(lines_of(succeeding(probe().func({"describe", "-o", format}))),
                  testing::IsSupersetOf(funcs));
    }
    EXPECT_EQ(lines_of(list("url")), lines_of(read_file(*data / deployer / "list.url")));
    succeeding(probe().func({"delete"}));
  }
}

class BesideFunc : public KnativeAndRaw {
  void SetUp() override {
    if (!env("FUNC_BINARY")) GTEST_SKIP() << "FUNC_BINARY is not set";
    KnativeAndRaw::SetUp();
  }
};

TEST_F(BesideFunc, EachToolReadsAndUpdatesWhatTheOtherMade) {
  const auto func = [](Words words) {
    words.insert(words.begin(), *env("FUNC_BINARY"));
    return succeeding(run(words));
  };
  for (const std::string deployer : {"knative", "raw"}) {
    succeeding(probe().func({"deploy", "--deployer", deployer}));
    EXPECT_THAT(func({"list", "-n", space}), AllOf(HasSubstr("hello"), HasSubstr(deployer)));
  }
  const auto image = deployed_image(probe());
  EXPECT_THAT(func({"describe", "hello", "-n", space}), HasSubstr(image));
  const auto their_build = [&] {
    with_the_hosts_network([&] {
      func({"build", "--path", probe().directory(), "--builder", "host", "--registry",
            std::string{cut(image, "/").before}});
    });
  };
  their_build();
  const Words their_deploy{"deploy", "--path", probe().directory(), "--deployer", "raw", "--build=false",
                           "-e",     "OLD=1"};
  func(their_deploy);
  EXPECT_THAT(answer_of(probe(), "/env"), HasSubstr("OLD=1"));

  succeeding(probe().func({"delete"}));
  succeeding(probe().func({"config", "labels", "add", "--name", "team", "--value", "a"}));
  their_build();
  func(their_deploy);
  succeeding(probe().func({"config", "labels", "add", "--name", "team", "--value", "b"}));
  EXPECT_THAT(probe().func({"deploy", "-e", "OLD-"}).err, HasSubstr("the pods keep the label team=a"));
  EXPECT_THAT(answer_of(probe(), "/env"), Not(HasSubstr("OLD=")));
}

}  // namespace
}  // namespace slipway::test
