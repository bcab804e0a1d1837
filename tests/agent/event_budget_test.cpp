#include "slipway/agent/event_budget.hpp"

#include "support/basics.hpp"

namespace slipway::test {
namespace {

TEST(EventBudget, GivesFiveAtOnceAndThenOneInTenMinutes) {
  agent::EventBudget budget;
  const auto taken_at = [&](Duration time) {
    int count = 0;
    while (count < 100 && budget.take_one(Clock::time_point{time})) ++count;
    return count;
  };
  EXPECT_EQ(taken_at(0min), 5);
  EXPECT_EQ(taken_at(9min), 0);
  EXPECT_EQ(taken_at(10min), 1);
  EXPECT_EQ(taken_at(24h), 5);
}

}  // namespace
}  // namespace slipway::test
