#include <gtest/gtest.h>

#include "unit/broker.hpp"

namespace waybill::unit {
namespace {

using engine::Action;

TEST(Jobs, AMovedMessageThatFailsMayBeSentAgain) {
  Broker broker;
  broker.declare("a");
  broker.declare("b");
  const TableWriter id = TableWriter().text(engine::instruction::duplicate_id, "1");
  broker.publish("a", {"order"}, {.headers = id.view()});
  broker.run_job("a", {.handling = {.action = Action::move, .to = "b"}});
  broker.publish("a", {"order"}, {.headers = id.view()});
  EXPECT_EQ(broker.drain("a"), Bodies());

  const uint64_t tag = broker.get("b", true).value().tag;
  ASSERT_TRUE(broker.session().settle(tag, false, engine::Outcome::reject));
  broker.publish("a", {"order"}, {.headers = id.view()});
  EXPECT_EQ(broker.drain("a"), Bodies{"order"});
}

}  // namespace
}  // namespace waybill::unit
