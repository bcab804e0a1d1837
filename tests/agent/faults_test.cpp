#include <fmt/core.h>

#include <atomic>

#include "agent/fixture.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/kube/object.hpp"

// What a real kcp cannot be made to do on demand.
namespace slipway::test {
namespace {

using Reply = std::optional<HttpReply>;

class TwoShards : public KcpTest {
 protected:
  TwoShards() : KcpTest{Backend::stand_in} { configure(welcome_yaml()); }
  void TearDown() override { stand_in->set_fault({}); }

  void change_logical_cluster(const std::string& cluster, const std::function<void(Json&)>& change) {
    stand_in->alter([&](Tenancy& tenancy) {
      auto object = tenancy.store_of(cluster).get(Tenancy::logical_cluster(cluster));
      change(object);
      tenancy.store_of(cluster).put(Tenancy::logical_cluster(cluster), object);
    });
  }

  static bool is_release(const ApiRequest& request) {
    return find_at(request.body, {"status", "initializers"}) != nullptr;
  }

  std::atomic<int> times = 0;
};

TEST_F(TwoShards, EveryRequestAboutAWorkspaceGoesWhereItWasSeen) {
  const std::array names{add_workspace("first"), add_workspace("second")};
  std::atomic<int> astray = 0;
  stand_in->set_fault([&](const ApiRequest& request, std::size_t shard) -> Reply {
    for (const std::size_t home : {0U, 1U}) {
      if (request.user != "slipway-agent" || request.cluster != names.at(home)) continue;
      ++(shard == home && request.initializer == tenant ? times : astray);
    }
    return std::nullopt;
  });
  const Agent agent{flags()};
  EXPECT_TRUE(becomes_ready("first") && becomes_ready("second"));
  EXPECT_GE(times, 8);
  EXPECT_EQ(astray, 0);
}

TEST_F(TwoShards, OneThatFailsBlocksNoOtherAndIsTakenUpAgain) {
  stand_in->set_fault([](const ApiRequest&, std::size_t shard) -> Reply {
    return shard == 1 ? Reply{{503, "out of order"}} : std::nullopt;
  });
  const Agent agent{flags()};
  for (const auto* name : {"first", "second", "third"}) add_workspace(name);
  EXPECT_TRUE(becomes_ready("first") && becomes_ready("third"));
  EXPECT_THAT(initializers_of("second"), ElementsAre(tenant));

  auto words = flags();
  words.insert(words.begin(), {"agent", "status"});
  const auto status = slipway(words);
  EXPECT_EQ(status.code, 1);
  EXPECT_THAT(status.err, AllOf(HasSubstr(stand_in->url_of(1)), HasSubstr("out of order")));

  stand_in->set_fault({});
  EXPECT_TRUE(becomes_ready("second"));
}

TEST_F(TwoShards, TheyAreFollowedAsTheyGoAndCome) {
  const Agent agent{flags()};
  ASSERT_TRUE(agent.says(stand_in->url_of(1)));
  stand_in->alter([](Tenancy& tenancy) { tenancy.urls[1].clear(); });
  ASSERT_TRUE(agent.says("no longer serving"));
  stand_in->alter([&](Tenancy& tenancy) { tenancy.urls[1] = stand_in->url_of(1); });
  for (const auto* name : {"first", "second"}) {
    add_workspace(name);
    EXPECT_TRUE(becomes_ready(name));
  }
}

TEST_F(TwoShards, AnInitializerThatIsRemovedMeanwhileStaysRemoved) {
  add_type("second");
  const auto derived =
      add_type("derived", fmt::format("extend: {{with: [{}, {}]}}", type_ref(), type_ref("second")));
  const auto name = add_workspace("demo", "derived");
  stand_in->set_fault([&](const ApiRequest& request, std::size_t) -> Reply {
    if (is_release(request) && times++ == 0) {
      change_logical_cluster(name, [&](Json& object) {
        set_at(object, {"status", "initializers"}, to_json_array(Words{tenant, derived}));
      });
    }
    return std::nullopt;
  });
  const Agent agent{flags()};
  ASSERT_TRUE(agent.says("workspace initialized"));
  EXPECT_THAT(initializers_of("demo"), ElementsAre(derived));
  EXPECT_GE(times, 2);  // the controller that relabels the workspace may cause another conflict
}

TEST_F(TwoShards, ATargetThatComesDuringAPassIsNotLeftOut) {
  stand_in->set_fault([&](const ApiRequest& request, std::size_t) -> Reply {
    if (request.user == "slipway-agent" && request.plural == "configmaps" && times++ == 0) {
      apply(config, template_yaml("more", config_map_yaml("more", "{a: b}", "namespace: welcome")) +
                        target_yaml("more", type_ref(), {"more"}));
      return HttpReply{.hang_up = true};
    }
    return std::nullopt;
  });
  const Agent agent{flags()};
  add_workspace("demo");
  ASSERT_TRUE(becomes_ready("demo"));
  EXPECT_THAT(data_of("demo", "more"), Not(IsEmpty()));
}

TEST_F(TwoShards, WhicheverRequestFailsTheWorkspaceIsFilledBeforeItsRelease) {
  const std::array<HttpReply, 4> failures{
      {{.hang_up = true}, {500, "broken"}, {403, "not yet"}, refusal(404, "NotFound", "not cached yet")}};
  std::atomic<int> failing = 0;
  stand_in->set_fault([&](const ApiRequest& request, std::size_t) -> Reply {
    if (request.initializer.empty() || request.cluster == "*" || times++ != failing / 4) return std::nullopt;
    return failures.at(static_cast<std::size_t>(failing % 4));
  });
  const Agent agent{flags()};
  for (; failing < 4 * 4; ++failing, times = 0) {
    const auto name = fmt::format("w{}", failing.load());
    add_workspace(name);
    ASSERT_TRUE(becomes_ready(name)) << name;
    EXPECT_THAT(data_of(name), Not(IsEmpty())) << name;
    EXPECT_GT(times, failing / 4);
  }
}

TEST_F(TwoShards, AWorkspaceThatCameWhileAWatchHadExpiredIsFound) {
  std::atomic<bool> deaf = true;
  stand_in->set_fault([&](const ApiRequest& request, std::size_t) -> Reply {
    if (request.cluster != "*" || request.verb != "watch" || !deaf) return std::nullopt;
    ++times;
    return HttpReply{.hang_up = true};
  });
  const Agent agent{flags()};
  ASSERT_TRUE(eventually([&] { return times > 2; }));
  add_workspace("demo");
  stand_in->alter([](Tenancy& tenancy) { tenancy.shards[0].forget_history(); });
  deaf = false;
  EXPECT_TRUE(becomes_ready("demo"));
}

TEST_F(TwoShards, ATypeIsFoundThatItsWatchNeverShowed) {
  stand_in->set_fault([](const ApiRequest& request, std::size_t) -> Reply {
    return request.plural == "workspacetypes" && request.verb == "watch" ? Reply{HttpReply{}} : std::nullopt;
  });
  apply(config, target_yaml("late", type_ref("late"), {}));
  const Agent agent{flags()};
  ASSERT_TRUE(agent.says("there is no such WorkspaceType"));
  add_type("late");
  add_workspace("demo", "late");
  EXPECT_TRUE(becomes_ready("demo"));
}

TEST_F(TwoShards, ATargetThatMayBeOfThisTypeIsNotPassedOver) {
  apply(config, target_yaml("other", "{path: 'root:unknown', name: tenant}", {}));
  const Agent agent{flags()};
  add_workspace("demo");
  EXPECT_TRUE(is_held_back("demo", "cannot read the WorkspaceType tenant in root:unknown"));
}

TEST_F(TwoShards, AWorkspaceWithoutAPathIsHeldBackAlone) {
  change_logical_cluster(add_workspace("odd"),
                         [](Json& object) { erase_at(object, {"metadata", "annotations", "kcp.io/path"}); });
  const Agent agent{flags()};
  add_workspace("fine");
  EXPECT_TRUE(becomes_ready("fine"));
  EXPECT_TRUE(is_held_back("odd", "no annotation kcp.io/path"));
}

TEST_F(TwoShards, AWorkspaceWhoseCrdClashesIsHeldBack) {
  stand_in->set_fault([](const ApiRequest& request, std::size_t) -> Reply {
    if (request.plural != "customresourcedefinitions" || request.verb != "get") return std::nullopt;
    return HttpReply{200, R"({"status": {"conditions": [{"type": "NamesAccepted", "status": "False"}]}})"};
  });
  configure(crd_yaml("Widget"));
  const Agent agent{flags()};
  add_workspace("demo");
  EXPECT_TRUE(is_held_back("demo", "its names clash"));
}

TEST_F(TwoShards, AKcpThatTakesNoConditionStillShowsTheReason) {
  stand_in->set_fault([](const ApiRequest& request, std::size_t) -> Reply {
    if (find_at(request.body, {"status", "conditions"}) == nullptr) return std::nullopt;
    return refusal(422, "Invalid", "only removing the initializer is supported");
  });
  configure("{{ fail \"not for you\" }}");
  const Agent agent{flags()};
  add_workspace("demo");
  EXPECT_TRUE(eventually(
      [&] { return contains(to_json(get(config, "/api/v1/namespaces/default/events")), "not for you"); }));
  configure(welcome_yaml());
  EXPECT_TRUE(becomes_ready("demo"));
}

TEST_F(TwoShards, TheAgentIsNotReadyUntilItCanReadItsConfiguration) {
  stand_in->set_fault([](const ApiRequest& request, std::size_t) -> Reply {
    return request.plural == "inittargets" ? Reply{request.forbidden()} : std::nullopt;
  });
  const Agent agent{flags({"--log-format=Console"})};
  ASSERT_TRUE(agent.says("cannot list inittargets"));
  EXPECT_THAT(agent.output(), Not(StartsWith("{")));
  EXPECT_EQ(agent.fetch("/healthz"), "200 ok");
  EXPECT_THAT(agent.fetch("/readyz"), StartsWith("503"));
  stand_in->set_fault({});
  EXPECT_TRUE(eventually([&] { return agent.fetch("/readyz") == "200 ok"; }));
}

}  // namespace
}  // namespace slipway::test
