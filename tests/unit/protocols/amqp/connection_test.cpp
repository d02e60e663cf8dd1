// Runs the fuzzer's harness on a valid conversation, and on seeded mutations of it.
#include <map>

#include <gtest/gtest.h>

#include "fuzz/amqp_conversation.hpp"
#include "fuzz/amqp_harness.hpp"

namespace waybill::amqp {
namespace {

TEST(Connection, AnswersTheSameWhereverTheInputIsSplit) {
  const std::vector expected{
      Method::connection_start,   Method::connection_tune,      ok(Method::connection_open),
      ok(Method::channel_open),   ok(Method::exchange_declare), ok(Method::queue_declare),
      ok(Method::queue_bind),     ok(Method::basic_qos),        ok(Method::tx_select),
      Method::basic_return,       ok(Method::tx_commit),        ok(Method::basic_get),
      ok(Method::basic_get),      ok(Method::tx_commit),        ok(Method::channel_open),
      ok(Method::confirm_select), Method::channel_close_ok,     ok(Method::basic_consume),
      Method::basic_deliver};
  const std::string bytes = fuzz::login() + fuzz::valid_conversation();
  for (uint8_t splitting = 0; splitting < 32; ++splitting) {
    const auto replies = fuzz::converse(
        bytes, {.logs_in = false, .is_cramped = splitting >= 16, .splitting = splitting});
    ASSERT_TRUE(replies) << replies.error().text;
    EXPECT_EQ(*replies, expected) << int{splitting};
  }
}

TEST(Connection, AnswersMutatedConversationsInWholeFrames) {
  const std::string valid = fuzz::valid_conversation();
  std::map<Method, int> counts;
  for (uint64_t seed = 0; seed < 500; ++seed) {
    fakes::Chance chance(seed);
    const auto replies = fuzz::converse(
        fuzz::mutated(valid, chance),
        {.is_cramped = chance.one_in(2), .splitting = static_cast<uint8_t>(chance.below(256))});
    ASSERT_TRUE(replies) << "seed " << seed << ": " << replies.error().text;
    for (const Method method : *replies) {
      ++counts[method];
    }
  }
  // The mutations reach every kind of ending.
  EXPECT_GT(counts[Method::connection_close], 10);
  EXPECT_GT(counts[Method::channel_close], 10);
  EXPECT_GT(counts[Method::basic_deliver], 10);
}

}  // namespace
}  // namespace waybill::amqp
