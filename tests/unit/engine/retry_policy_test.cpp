#include "engine/retry_policy.hpp"

#include <gtest/gtest.h>

namespace waybill::engine {
namespace {

TEST(RetryPolicy, EachStageTakesItsAttemptsInTurn) {
  const RetryPolicy policy{.stages = {{2, 1s}, {1, 5min}, {2, 1h}}};
  const std::vector<std::optional<Duration>> expected{1s, 1s, 5min, 1h, 1h, {}, {}};
  for (int64_t retries = 0; retries < std::ssize(expected); ++retries) {
    EXPECT_EQ(policy.delay_after(retries), expected[retries]) << retries;
  }
}

TEST(RetryPolicy, NoStagesMeanNoRetry) {
  EXPECT_EQ(RetryPolicy().delay_after(0), std::nullopt);
}

TEST(RetryPolicy, AnEndlessStageIsNeverSpent) {
  const RetryPolicy policy{.stages = {{3, 1s}, {RetryPolicy::Stage::endless, 1h}}};
  EXPECT_EQ(policy.delay_after(2), 1s);
  EXPECT_EQ(policy.delay_after(3), 1h);
  EXPECT_EQ(policy.delay_after(INT64_MAX), 1h);
}

}  // namespace
}  // namespace waybill::engine
