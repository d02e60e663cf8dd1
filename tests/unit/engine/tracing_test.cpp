// The engine with the real trace store.
#include <gtest/gtest.h>

#include "trace/store.hpp"
#include "unit/broker.hpp"

namespace waybill::unit {
namespace {

TEST(Tracing, APurgeDoesNotTakeAMessageOnItsWayToADeadLetterExchange) {
  Broker broker;
  broker.stop();
  broker.machine.trace_limits.emplace();
  broker.start();
  engine::Queue& queue = broker.declare("q", TableWriter().text("x-dead-letter-exchange", "none"));
  broker.publish("q", {"expires"}, {.expiration = "10"});
  broker.publish("q", {"purged"});
  broker.machine.clock.advance(10ms);
  ASSERT_TRUE(queue.front());
  ASSERT_EQ(queue.purge("ann"), 1U);

  trace::Answer answer;
  broker.machine.trace().search({}, [&](trace::Answer found) { answer = std::move(found); });
  broker.machine.settle();
  ASSERT_EQ(answer.journeys.size(), 2U);
  EXPECT_EQ(answer.journeys[0].state, trace::State::dropped);
  EXPECT_EQ(answer.journeys[1].state, trace::State::in_flight);
}

}  // namespace
}  // namespace waybill::unit
