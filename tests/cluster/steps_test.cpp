#include "slipway/cluster/servers/steps.hpp"

#include <atomic>
#include <csignal>

#include "support/basics.hpp"

namespace slipway::test {
namespace {

class Steps : public testing::Test {
 protected:
  static std::function<void(const Deadline&)> meeting(std::atomic<int>& arrived, int count) {
    return [&arrived, count](const Deadline&) {
      ++arrived;
      EXPECT_TRUE(eventually([&] { return arrived == count; }));
    };
  }

  Scratch scratch;
  cluster::Record record;
  cluster::ServerGroup servers{cluster::Directory{scratch.path()}, record, cluster::Durability::disposable,
                               -1};
  cluster::StepRunner runner{servers, {}};
  Deadline deadline{5min};
};

TEST_F(Steps, ThoseThatAreDueWaitTogetherAndOthersFollowThem) {
  std::atomic<int> arrived = 0;
  int seen_by_last = 0;
  runner.run({{.name = "last",
               .after = {"left", "right"},
               .launch = [&](const Deadline&) { seen_by_last = arrived; }},
              {.name = "left", .wait = meeting(arrived, 2)},
              {.name = "right", .wait = meeting(arrived, 2)}},
             deadline);
  EXPECT_EQ(seen_by_last, 2);
  EXPECT_THAT(runner.timings(), AllOf(HasSubstr("ms  left\n"), testing::EndsWith("ms  last\n")));
}

TEST_F(Steps, ATimeoutEndsTheOthersAndQuotesTheServersLog) {
  scratch.write("slow.log", "still thinking\n");
  const std::vector<cluster::Step> steps{
      {.name = "endless", .wait = [](const Deadline& until) { Deadline{until.stop()}.pause_for(1h); }},
      {.name = "late", .wait = [](const Deadline&) { throw TimedOut{"no answer"}; }, .server = "slow"}};
  EXPECT_THAT(error_of([&] { runner.run(steps, deadline); }),
              AllOf(StartsWith("slow was not ready after 5m: no answer"), HasSubstr("still thinking")));
}

TEST_F(Steps, AWaitThatAServersExitHasBrokenIsRepeatedAndAnyOtherIsNot) {
  std::atomic<pid_t> server = 0;
  const auto launch = [&](const Deadline&) {
    servers.launch("sleep", cluster::Role::auxiliary, [&] {
      Child child{{.arguments = {"sleep", "1000"}}};
      server = child.pid();
      return child;
    });
  };
  int tries = 0;
  const auto wait = [&](const Deadline&) {
    if (const pid_t first = server; ++tries == 1) {
      kill(first, SIGKILL);
      EXPECT_TRUE(eventually([&] { return server != first; }));
    }
    throw Error{"refused"};
  };
  EXPECT_EQ(error_of([&] { runner.run({{.name = "step", .launch = launch, .wait = wait}}, deadline); }),
            "refused");
  EXPECT_EQ(tries, 2);
}

TEST_F(Steps, OneThatCanNeverBeginIsAMistake) {
  EXPECT_THROW(runner.run({{.name = "step", .after = {"misspelt"}}}, deadline), std::logic_error);
}

}  // namespace
}  // namespace slipway::test
