#include <fmt/core.h>

#include "agent/fixture.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/controller/follower.hpp"

// What kcp itself promises of its initializing virtual workspace. Passing on both holds the stand-in to it.
namespace slipway::test {
namespace {

using testing::UnorderedElementsAre;

class KcpProtocol : public KcpTest {
 protected:
  KcpProtocol() {
    if (stand_in) stand_in->alter([](Tenancy& tenancy) { tenancy.urls[1].clear(); });
  }

  static std::string through(const std::string& initializer, const std::string& cluster) {
    return fmt::format("/services/initializingworkspaces/{}/clusters/{}", initializer, cluster);
  }

  net::Response as_agent(const kube::Call& call) { return send("slipway-agent", call); }

  Words visible_to(const std::string& initializer) {
    const auto list = parse_json(as_agent({.path = through(initializer, "*") + logical_clusters}).body);
    Words paths;
    for (const auto& each : items_at(list, {"items"})) {
      paths.push_back(text_at(each, {"metadata", "annotations", "kcp.io/path"}));
    }
    return paths;
  }

  /// A workspace, once its initializer can see it.
  std::string add_visible(const std::string& name, const std::string& type, const std::string& initializer) {
    auto inside = through(initializer, add_workspace(name, type));
    EXPECT_TRUE(eventually([&] { return as_agent({.path = inside + logical_clusters + "/cluster"}).ok(); }));
    return inside;
  }

  int create(const std::string& path, const std::string& kind, const net::Headers& headers = {}) {
    return as_agent({.method = "POST",
                     .path = path,
                     .body = fmt::format(
                         R"({{"apiVersion": "v1", "kind": "{}", "metadata": {{"name": "welcome"}}}})", kind),
                     .headers = headers})
        .status;
  }
};

TEST_F(KcpProtocol, WildcardDiscoveryOffersOnlyLogicalClusters) {
  Json resources;
  ASSERT_TRUE(eventually([&] {
    resources = parse_json(as_agent({.path = through(tenant, "*") + "/apis/core.kcp.io/v1alpha1"}).body);
    return items_at(resources, {"resources"}).size() == 2;
  }));
  EXPECT_EQ(text_at(items_at(resources, {"resources"})[1], {"name"}), "logicalclusters/status");
  EXPECT_THAT(strings_at(items_at(resources, {"resources"})[0], {"verbs"}),
              ElementsAre("get", "list", "watch"));
  EXPECT_EQ(as_agent({.path = through(tenant, "*") + "/api/v1/namespaces"}).status, 404);
}

TEST_F(KcpProtocol, EachInitializerSeesItsOwnAndInheritedWorkspaces) {
  const auto derived = add_type("derived", "extend: {with: [" + type_ref() + "]}");
  EXPECT_EQ(send("nobody", {.path = through(tenant, "*") + logical_clusters}).status, 403);
  add_visible("plain", "tenant", tenant);
  add_visible("special", "derived", derived);
  EXPECT_THAT(visible_to(tenant), UnorderedElementsAre(path_of("plain"), path_of("special")));
  EXPECT_THAT(visible_to(derived), ElementsAre(path_of("special")));
}

TEST_F(KcpProtocol, AnInitializerWritesContentAndRemovesOnlyItself) {
  const auto derived = add_type("derived", "extend: {with: [" + type_ref() + "]}");
  kube::Client all{connection("slipway-agent", through(tenant, "*"))};
  std::atomic<unsigned> seen = 0;
  const auto bit = [](kube::WatchEvent::Type type) { return 1U << static_cast<unsigned>(type); };
  const controller::Follower follower{
      all,
      {.resource = {"core.kcp.io", "v1alpha1", "LogicalCluster", "logicalclusters"}},
      {.on_event = [&](const kube::WatchEvent& event) { seen |= bit(event.type); },
       .on_trouble = [](const Error&) {}}};
  const auto await = [&](kube::WatchEvent::Type type) {
    EXPECT_TRUE(eventually([&] { return (seen & bit(type)) != 0; }));
  };
  await(kube::WatchEvent::Type::listed);
  const auto inside = add_visible("demo", "derived", tenant);
  await(kube::WatchEvent::Type::changed);
  EXPECT_EQ(create(inside + "/api/v1/namespaces", "Namespace"), 201);
  EXPECT_FALSE(get(path_of("demo"), "/api/v1/namespaces/welcome").is_null());

  const auto leave = [&](const std::string& initializers) {
    return as_agent(kube::merge_patch(inside + logical_clusters + "/cluster/status",
                                      parse_json(R"({"status": {"initializers": )" + initializers + "}}")))
        .status;
  };
  EXPECT_EQ(leave("null"), 422);
  EXPECT_EQ(leave("[\"" + derived + "\"]"), 200);
  await(kube::WatchEvent::Type::deleted);
  EXPECT_EQ(as_agent({.path = inside + "/api/v1/namespaces"}).status, 403);
  EXPECT_EQ(as_agent({.path = inside + logical_clusters + "/cluster"}).status, 404);
}

TEST_F(KcpProtocol, InitializerPermissionsLimitWhatIsWritten) {
  const auto scoped = add_type(
      "scoped",
      R"(initializerPermissions: [{apiGroups: [""], resources: [namespaces, configmaps], verbs: ["*"]}])");
  const auto namespaces = add_visible("demo", "scoped", scoped) + "/api/v1/namespaces";
  EXPECT_EQ(create(namespaces, "Namespace"), 201);
  EXPECT_EQ(create(namespaces + "/welcome/configmaps", "ConfigMap"), 201);
  EXPECT_EQ(create(namespaces + "/welcome/secrets", "Secret"), 403);
  EXPECT_EQ(
      create(namespaces + "/welcome/secrets", "Secret",
             {{"Impersonate-User", "anyone"}, {"Impersonate-Group", "system:kcp:initializer:" + scoped}}),
      403);
}

}  // namespace
}  // namespace slipway::test
