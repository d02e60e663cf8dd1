// Relocation, through the engine.
#include <gtest/gtest.h>

#include "unit/broker.hpp"

namespace waybill::unit {
namespace {

// Leaves one message from `amq.fanout` in each of many segments.
constexpr int pinned_segments = 40;

void pin_segments(Broker& broker, const Bodies& queues) {
  broker.declare("busy");
  for (const std::string& name : queues) {
    broker.declare(name);
    ASSERT_TRUE(broker.machine.host().bind({"amq.fanout", engine::Destination::Kind::queue, name},
                                           nullptr));
  }
  const Bodies filler(broker.machine.limits.segment_size / kib, std::string(kib, 'x'));
  for (const std::string& body : numbered(0, pinned_segments)) {
    broker.publish("", {body}, {.exchange = "amq.fanout"});
    broker.publish("busy", filler);
    ASSERT_EQ(broker.drain("busy").size(), filler.size());
  }
  broker.pass(5s);
}

TEST(Relocation, FreesSegmentsThatAFewMessagesPin) {
  Broker broker;
  pin_segments(broker, {"slow"});
  EXPECT_LT(broker.machine.disk.used(), pinned_segments / 4 * broker.machine.limits.segment_size);
  broker.lose_power();
  broker.start();
  EXPECT_EQ(broker.drain("slow"), numbered(0, pinned_segments));
  EXPECT_EQ(broker.drain("busy"), Bodies());
}

TEST(Relocation, StoresAFannedOutBodyOnce) {
  Broker broker;
  pin_segments(broker, {"a", "b", "c"});
  const auto copies = broker.records(storage::RecordType::moved);
  int moved = 0;
  for (const std::string& body : numbered(0, pinned_segments)) {
    const Broker::Taken first = broker.get("a").value();
    EXPECT_EQ(first.body, body);
    for (const Bytes name : {"b", "c"}) {
      const Broker::Taken other = broker.get(name).value();
      EXPECT_EQ(other.body, body);
      EXPECT_EQ(other.position, first.position);
    }
    for (const Broker::Stored& copy : copies) {
      moved += copy.extent.position == first.position ? 1 : 0;
    }
  }
  EXPECT_GT(moved, pinned_segments / 2);
}

}  // namespace
}  // namespace waybill::unit
