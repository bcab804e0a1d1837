#include "slipway/agent/reconcile/event_budget.hpp"

#include "support/basics.hpp"

namespace slipway::test {
namespace {

TEST(EventBudget, GivesFiveAtOnceAndThenOneInTenMinutes) {
  agent::EventBudget budget;
  const auto taken_at = [&](Duration time) {
    int count = 0;
    while (count < 100 && budget.is_due(true, Clock::time_point{time})) ++count;
    return count;
  };
  EXPECT_EQ(taken_at(0min), 5);
  EXPECT_EQ(taken_at(9min), 0);
  EXPECT_EQ(taken_at(10min), 1);
  EXPECT_EQ(taken_at(24h), 5);
}

TEST(EventBudget, MakesUpOnceForWhatItLeftOut) {
  agent::EventBudget budget;
  EXPECT_FALSE(budget.is_due(false, {}));
  for (int count = 0; count < 8; ++count) budget.is_due(true, {});
  EXPECT_FALSE(budget.is_due(false, Clock::time_point{9min}));
  EXPECT_TRUE(budget.is_due(false, Clock::time_point{10min}));
  EXPECT_FALSE(budget.is_due(false, Clock::time_point{24h}));
}

}  // namespace
}  // namespace slipway::test
