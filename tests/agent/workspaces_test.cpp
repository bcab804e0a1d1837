#include <fmt/core.h>

#include <random>
#include <thread>

#include "agent/fixture.hpp"
#include "slipway/base/parallel.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/kube/object.hpp"
#include "support/node_fixture.hpp"

// The agent as a process of its own, on the real kcp or on the stand-in.
namespace slipway::test {
namespace {

using testing::Pair;

constexpr auto widget_crd =
    "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/widgets.test.slipway.dev";
constexpr auto widgets = "/apis/test.slipway.dev/v1/namespaces/welcome/widgets/";

std::string widget_yaml(const std::string& name, const std::string& spec, const std::string& more = {}) {
  return instance_yaml("Widget", name, spec, "namespace: welcome, " + more);
}

class Kcp : public KcpTest {
 protected:
  Json waiting() { return value_at(parse_json(succeeding(status({"-o", "json"}))), {"waiting"}); }

  Outcome status(const Words& more = {}) {
    auto words = flags(more);
    words.insert(words.begin(), {"agent", "status"});
    return slipway(words);
  }

  std::string events_in(const std::string& workspace) {
    return to_json(get(workspace, "/api/v1/namespaces/default/events"));
  }
};

TEST_F(Kcp, FillsAWorkspaceThatTheAgentCannotReachDirectly) {
  configure(welcome_yaml());
  const auto name = add_workspace("demo");
  const auto directly = [&](const std::string& path) {
    return send("slipway-agent", {.path = "/clusters/" + name + path}).status;
  };
  EXPECT_EQ(directly("/api/v1/namespaces"), 403);
  EXPECT_EQ(directly(fmt::format("{}/cluster", logical_clusters)), 403);

  Agent agent{flags()};
  ASSERT_TRUE(becomes_ready("demo"));
  EXPECT_THAT(data_of("demo"), ElementsAre(Pair("cluster", name), Pair("path", path_of("demo"))));
  EXPECT_EQ(
      find_at(get(path_of("demo"), "/api/v1/namespaces/welcome/configmaps/info"), {"metadata", "labels"}),
      nullptr);
  EXPECT_EQ(directly("/api/v1/namespaces"), 403);

  add_workspace("later");
  EXPECT_TRUE(becomes_ready("later"));
  EXPECT_TRUE(eventually([&] { return agent.metric("workspaces_done_total") == "2"; }));
  EXPECT_EQ(agent.metric("latency_seconds_count"), "2");
  EXPECT_EQ(agent.metric("workspaces_failed_total"), "0");
  EXPECT_EQ(agent.fetch("/healthz"), "200 ok");
  EXPECT_EQ(agent.fetch("/readyz"), "200 ok");
  EXPECT_EQ(agent.interrupt(SIGTERM), 0);

  const auto log = agent.output();
  Words messages;
  for (const auto line : split(trim(log), '\n')) messages.push_back(text_at(parse_json(line), {"msg"}));
  EXPECT_EQ(std::ranges::count(messages, "workspace initialized"), 2);
  EXPECT_EQ(messages.back(), "stopped");
}

TEST_F(Kcp, WaitsForACrdThatAsksForIt) {
  auto crd = crd_yaml("Widget");
  crd.insert(crd.find("name: widgets"), "annotations: {initialization.kcp.io/wait-for-ready: Established}, ");
  configure(crd);
  const Agent agent{flags()};
  add_workspace("demo");
  ASSERT_TRUE(becomes_ready("demo"));
  EXPECT_TRUE(kube::condition_of(get(path_of("demo"), widget_crd), "Established").is_true());
}

TEST_F(Kcp, MakesAnInstanceOfANewCrdAndOverwritesNothing) {
  add_workspace("used");
  apply(path_of("used"), crd_yaml("Widget") + welcome_yaml("{mine: kept}") + widget_yaml("w", "{size: 1}"));
  configure(widget_yaml("w", "{size: 9007199254740993}") + crd_yaml("Widget") + welcome_yaml());
  const Agent agent{flags()};
  add_workspace("fresh");
  ASSERT_TRUE(becomes_ready("used") && becomes_ready("fresh"));
  const auto size_in = [&](const std::string& name) {
    return integer_at(get(path_of(name), widgets + std::string{"w"}), {"spec", "size"});
  };
  EXPECT_EQ(size_in("fresh"), 9007199254740993);
  EXPECT_EQ(size_in("used"), 1);
  EXPECT_THAT(data_of("used"), ElementsAre(Pair("mine", "kept")));
}

TEST_F(Kcp, HoldsAWorkspaceUntilItsObjectIsReady) {
  configure(crd_yaml("Widget") + welcome_yaml() +
            widget_yaml("w", "{}", "annotations: {initialization.kcp.io/wait-for-ready: Polished}"));
  const Agent agent{flags()};
  add_workspace("demo");
  ASSERT_TRUE(is_held_back("demo", "no Polished condition yet"));
  EXPECT_EQ(agent.metric("workspaces_waiting"), "1");
  EXPECT_EQ(agent.metric("workspaces_failing"), "0");
  const auto polished = parse_json(R"({"status": {"conditions": [{"type": "Polished", "status": "True"}]}})");
  kube::body_of(send("admin", kube::merge_patch("/clusters/" + path_of("demo") + widgets + "w", polished)));
  EXPECT_TRUE(becomes_ready("demo"));
  EXPECT_THAT(to_json(logical_cluster("demo")), Not(HasSubstr("slipway.dev/")));
}

TEST_F(Kcp, PoolsTargetsByNameHoweverTheySpellTheType) {
  const auto by_cluster_name = fmt::format("{{path: '{}', name: tenant}}", cut(tenant, ":").before);
  std::string many;
  for (int number = 0; number < 30; ++number) many += welcome_yaml(fmt::format("{{from: a{}}}", number));
  apply(config, template_yaml("a", many) +
                    template_yaml("b", welcome_yaml("{from: b}") +
                                           config_map_yaml("b", "{b: b}", "namespace: welcome")) +
                    target_yaml("second", type_ref(), {"b"}) + target_yaml("first", by_cluster_name, {"a"}));
  add_workspace("demo");
  const Agent agent{flags()};
  ASSERT_TRUE(becomes_ready("demo"));
  EXPECT_THAT(data_of("demo"), ElementsAre(Pair("from", "a0")));
  EXPECT_THAT(data_of("demo", "b"), ElementsAre(Pair("b", "b")));
}

TEST_F(Kcp, FollowsEveryChangeOfATarget) {
  add_type("other");
  const auto aim = [&](const std::string& type, const std::string& team) {
    apply(config, target_yaml("main", type_ref(type), {}, "{team: " + team + "}"));
  };
  aim("tenant", "ours");
  const Agent agent{flags({"--init-target-selector", "team=ours"})};
  const auto serves = [&](std::ptrdiff_t types_begun, std::ptrdiff_t types_ended) {
    return eventually([&] {
      const auto log = agent.output();
      const auto count = [&](std::string_view text) {
        return std::ranges::count_if(split(log, '\n'), [&](auto line) { return contains(line, text); });
      };
      const std::ptrdiff_t shards = stand_in ? 2 : 1;
      return count("\"serving\"") == types_begun * shards &&
             count("no longer serving") == types_ended * shards;
    });
  };
  ASSERT_TRUE(serves(1, 0));

  aim("other", "ours");
  ASSERT_TRUE(serves(2, 1));
  add_workspace("left");
  add_workspace("taken", "other");
  EXPECT_TRUE(becomes_ready("taken"));

  aim("other", "theirs");
  ASSERT_TRUE(serves(2, 2));
  add_workspace("relabelled", "other");

  aim("other", "ours");
  EXPECT_TRUE(becomes_ready("relabelled"));
  remove(config, target_yaml("main", type_ref("other"), {}));
  ASSERT_TRUE(serves(3, 3));
  add_workspace("orphan", "other");
  EXPECT_THAT(initializers_of("left"), ElementsAre(tenant));
  EXPECT_THAT(initializers_of("orphan"), Not(IsEmpty()));
}

TEST_F(Kcp, ServesATypeThatComesAfterItsTarget) {
  apply(config, target_yaml("main", type_ref("late"), {}));
  const Agent agent{flags()};
  ASSERT_TRUE(agent.says("there is no such WorkspaceType"));
  add_type("late");
  add_workspace("demo", "late");
  EXPECT_TRUE(becomes_ready("demo"));
}

TEST_F(Kcp, RemovesOnlyItsOwnInitializer) {
  const auto derived = add_type("derived", "extend: {with: [" + type_ref() + "]}");
  configure(welcome_yaml());
  const Agent agent{flags()};
  add_workspace("demo", "derived");
  EXPECT_TRUE(eventually([&] { return initializers_of("demo") == Words{derived}; }));
  EXPECT_THAT(data_of("demo"), Not(IsEmpty()));
}

TEST_F(Kcp, SaysWhyAWorkspaceIsHeldBackAndReleasesItOnceThatIsMended) {
  const Agent agent{flags()};
  const ScopedVariable secret{"SECRET", "hidden"};
  const auto only_for_bad = [](const std::string& text) {
    return welcome_yaml() + "{{ if hasSuffix \":bad\" .ClusterPath }}\n" + text + "\n{{ end }}";
  };
  configure(only_for_bad("{{ fail \"not for you\" }}"));
  add_workspace("bad");
  add_workspace("good");
  EXPECT_TRUE(becomes_ready("good"));
  ASSERT_TRUE(is_held_back("bad", "not for you"));
  EXPECT_TRUE(agent.says("not for you"));
  EXPECT_TRUE(
      eventually([&] { return contains(events_in(config) + events_in(path_of("bad")), "not for you"); }));
  EXPECT_THAT(events_in(config) + events_in(path_of("bad")), HasSubstr("ReconcilingFailed"));
  EXPECT_THAT(status().out,
              AllOf(HasSubstr(path_of("bad")), HasSubstr("not for you"), Not(HasSubstr("good"))));
  EXPECT_EQ(text_at(waiting().at(0), {"initializer"}), tenant);
  EXPECT_EQ(agent.metric("workspaces_failing"), "1");

  for (const auto& [text, reason] : std::vector<std::pair<std::string, std::string>>{
           {"{{ nope }}", "nope"},
           {"{{ .Namespace }}", "Namespace"},
           {"{{ env \"SECRET\" }}", "env"},
           {"{{ getHostByName \"localhost\" }}", "getHostByName"},
           {"{{ define \"again\" }}", "define"},
           {"{{ range 1000000000 }}{{ end }}", "steps"},
           {"{{ repeat 1000000000 \"ab\" }}", "64 MiB"},
           {"---\n[a list]", "a list"},
           {"---\n{apiVersion: v1, kind: ConfigMop, metadata: {name: a}}", "did you mean ConfigMap?"},
           {"---\n{apiVersion: v1, kind: Namespace, metadata: {generateName: a}}", "generateName"},
           {config_map_yaml("homeless"), "names no namespace"},
           {config_map_yaml("Not_A_Name", "{}", "namespace: welcome"), "Invalid value"}}) {
    configure(only_for_bad(text));
    EXPECT_TRUE(is_held_back("bad", reason));
  }
  apply(config, target_yaml("main", type_ref(), {"main", "missing"}));
  EXPECT_TRUE(is_held_back("bad", "there is no InitTemplate \"missing\""));

  configure(
      only_for_bad("---\n{apiVersion: v1, kind: List, items: [{apiVersion: v1, kind: ConfigMap, metadata: "
                   "{name: listed, namespace: welcome}, data: {text: {{ quote \"<a & b>\" }} }}]}"));
  ASSERT_TRUE(becomes_ready("bad"));
  EXPECT_THAT(data_of("bad", "listed"), ElementsAre(Pair("text", "<a & b>")));
  EXPECT_TRUE(eventually([&] { return waiting().as_array().empty(); }));
}

TEST_F(Kcp, NamesTheCreatorWhenKcpCannotActAsThem) {
  configure(welcome_yaml());
  const Agent agent{flags()};
  add_workspace("demo", "tenant", "master");
  EXPECT_TRUE(is_held_back("demo", "createdBy"));
  EXPECT_TRUE(is_held_back("demo", "creator, who is not recorded"));
}

TEST_F(Kcp, NeedsNoMoreThanCreateOfInitializerPermissions) {
  add_type(
      "scoped",
      R"(initializerPermissions: [{nonResourceURLs: ["/api", "/api/*", "/apis", "/apis/*"], verbs: [get]},
                          {apiGroups: [""], resources: [namespaces, configmaps], verbs: [create]},
                          {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [create]}])");
  apply(config, template_yaml("main", welcome_yaml() + crd_yaml("Widget")) +
                    target_yaml("main", type_ref("scoped"), {"main"}));
  const Agent agent{flags()};
  add_workspace("demo", "scoped");
  EXPECT_TRUE(becomes_ready("demo"));
}

TEST_F(Kcp, NeverReleasesAWorkspaceHalfFilledHoweverOftenItIsKilled) {
  constexpr std::size_t count = 8;
  std::string text = welcome_yaml();
  for (int number = 0; number < 12; ++number) {
    text += config_map_yaml(fmt::format("c{}", number), "{a: b}", "namespace: welcome");
  }
  const auto derived = add_type("derived", "extend: {with: [" + type_ref() + "]}");
  configure(text);
  const auto name = [](std::size_t index) { return fmt::format("w{}", index); };
  parallel_for(count, 4, [&](std::size_t index) { add_workspace(name(index), "derived"); });

  std::mt19937 random{7};  // NOLINT(cert-msc32-c,cert-msc51-cpp): seeded
  std::size_t released = 0;
  for (int round = 1; released < count; ++round) {
    Agent agent{flags({"--log-debug"})};
    ASSERT_TRUE(agent.says("\"serving\""));
    std::this_thread::sleep_for(std::chrono::milliseconds{random() % 60} * round * round);
    agent.interrupt(SIGKILL);
    released = 0;
    for (std::size_t index = 0; index < count; ++index) {
      const auto left = initializers_of(name(index));
      ASSERT_THAT(left, testing::Contains(derived));
      if (left.size() == 2) continue;
      ++released;
      ASSERT_THAT(data_of(name(index), "c11"), Not(IsEmpty()));
    }
  }
}

TEST_F(Kcp, TwoReplicasWithoutAnElectionDoNoHarm) {
  const auto derived = add_type("derived", "extend: {with: [" + type_ref() + "]}");
  configure(welcome_yaml());
  apply(config, target_yaml("derived", type_ref("derived"), {"main"}));
  const Agent one{flags()};
  const Agent other{flags()};
  parallel_for(6, 3, [&](std::size_t index) {
    const auto name = fmt::format("w{}", index);
    add_workspace(name, "derived");
    EXPECT_TRUE(becomes_ready(name));
    EXPECT_THAT(data_of(name), Not(IsEmpty()));
  });
  EXPECT_THAT(one.output() + other.output(), Not(HasSubstr("held back")));
}

TEST_F(Kcp, ReplicasTakeTurnsAndOneThatStopsGivesUpTheLease) {
  configure(welcome_yaml());
  const auto electing = flags({"--enable-leader-election", "--leader-election-namespace", "default"});
  const auto holder = [&] {
    return text_at(get(config, "/apis/coordination.k8s.io/v1/namespaces/default/leases/init-agent.kcp.io"),
                   {"spec", "holderIdentity"});
  };
  Agent first{electing};
  ASSERT_TRUE(first.says("leading as"));
  Agent second{electing};
  ASSERT_TRUE(second.says("standing by while the Lease is held by " + holder()));
  EXPECT_EQ(second.fetch("/readyz"), "200 ok");
  add_workspace("one");
  EXPECT_TRUE(becomes_ready("one"));
  EXPECT_EQ(first.metric("leader") + second.metric("leader") + second.metric("workspaces_done_total"), "100");

  EXPECT_EQ(first.interrupt(SIGTERM), 0);
  add_workspace("two");
  EXPECT_TRUE(becomes_ready("two"));
  EXPECT_EQ(second.interrupt(SIGTERM), 0);
  EXPECT_EQ(holder(), "");
}

TEST_F(Kcp, GoesOnAfterKcpRestarts) {
  configure(welcome_yaml() + "{{ fail \"not yet\" }}");
  const Agent agent{flags()};
  add_workspace("before");
  ASSERT_TRUE(is_held_back("before", "not yet"));
  restart_kcp();
  configure(welcome_yaml());
  add_workspace("after");
  for (const auto* name : {"before", "after"}) {
    EXPECT_TRUE(becomes_ready(name));
    EXPECT_THAT(data_of(name), Not(IsEmpty()));
  }
}

}  // namespace
}  // namespace slipway::test
