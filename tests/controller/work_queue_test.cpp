#include "slipway/controller/work_queue.hpp"

#include <atomic>
#include <thread>

#include "slipway/controller/controller.hpp"
#include "slipway/kube/object.hpp"
#include "support/cluster_fixture.hpp"

namespace slipway::test {
namespace {

TEST(WorkQueue, AKeyWaitsOnceAndIsWithOneWorker) {
  controller::WorkQueue queue;
  for (const auto* key : {"a", "b", "a"}) queue.add(key);
  EXPECT_EQ(queue.take({}), "a");
  queue.add("a");
  queue.add("c");
  EXPECT_EQ(queue.take({}), "b");
  EXPECT_EQ(queue.take({}), "c");
  queue.done("a");
  EXPECT_EQ(queue.take({}), "a");
}

TEST(WorkQueue, TheEarlierOfTwoTimesCountsAndAStopEndsTheWait) {
  controller::WorkQueue queue;
  queue.add("never", 1h);
  queue.add("soon", 1h);
  queue.add("soon", 1ms);
  EXPECT_EQ(queue.take({}), "soon");
  const std::jthread waiter{[&](const std::stop_token& stop) { EXPECT_EQ(queue.take(stop), std::nullopt); }};
}

using Controller = ClusterTest;

TEST_F(Controller, TriesAgainUntilAnObjectNeedsNoWork) {
  apply(config_map_yaml("wanted", "{state: new}") + config_map_yaml("other"));
  ProgressLog log;
  std::atomic<int> tries = 0;
  const auto finish_at_third_try = [&](const Json& object, const Deadline&) {
    if (++tries < 3) throw Error{"not yet"};
    patch("/api/v1/namespaces/default/configmaps/" + kube::name_of(object), R"({"data":{"state":"done"}})");
  };
  const controller::Controller running{
      client,
      {{kube::builtin::config_maps()},
       [](const Json& object) { return text_at(object, {"data", "state"}) == "new"; },
       finish_at_third_try},
      log.progress()};
  EXPECT_TRUE(eventually([&] { return text_at(config_map("wanted"), {"data", "state"}) == "done"; }));
  EXPECT_EQ(tries, 3);
  EXPECT_THAT(log.text(), HasSubstr("ConfigMap default/wanted: not yet"));

  apply(config_map_yaml("later", "{state: new}"));
  EXPECT_TRUE(eventually([&] { return text_at(config_map("later"), {"data", "state"}) == "done"; }));
  EXPECT_EQ(text_at(config_map("other"), {"data", "state"}), "");
}

}  // namespace
}  // namespace slipway::test
