// Looking into a queue, through the engine's selections.
#include <gtest/gtest.h>

#include "unit/broker.hpp"

namespace waybill::unit {
namespace {

// Most of it is on disk. The body of each message is its id less one.
class Reading : public testing::Test {
 protected:
  static constexpr int backlog = 2000;

  void SetUp() override {
    broker.declare("q", TableWriter().integer("x-max-priority", 1));
    broker.publish("q", numbered(0, backlog));
  }

  Broker broker;
};

TEST_F(Reading, SlicesOfAnySizeGiveTheOrderOfDelivery) {
  broker.publish("q", {"urgent"}, {.priority = 1});
  Bodies expected = numbered(0, backlog);
  expected.insert(expected.begin(), "urgent");
  for (const size_t most : {1, 7, 64, 100'000}) {
    EXPECT_EQ(broker.browse("q", {}, most), expected) << most;
  }
  EXPECT_EQ(broker.drain("q"), expected);
}

TEST_F(Reading, NeitherMemoryNorTheJournalChanges) {
  broker.pass(5s);
  const size_t memory = broker.machine.store().memory();
  ASSERT_EQ(broker.browse("q", {}).size(), size_t{backlog});
  EXPECT_EQ(broker.machine.store().memory(), memory);
  EXPECT_TRUE(broker.machine.store().journal().is_at_rest());
  EXPECT_FALSE(broker.get("q").value().redelivered);
}

TEST_F(Reading, ListedIdsCostOnlyTheirOwnPages) {
  constexpr int64_t calls = 20;  // fewer than there are pages
  broker.machine.disk.faults.calls_before_crash = calls;
  const engine::Selection selection{.listed = {MessageId{501}, MessageId{1501}, MessageId{9999}},
                                    .all_below = MessageId{3}};
  EXPECT_EQ(broker.browse("q", selection), (Bodies{"0", "1", "500", "1500"}));
}

TEST_F(Reading, MessagesInFlightAreApartFromThoseThatWait) {
  for (int count = 0; count < 200; ++count) {
    ASSERT_TRUE(broker.get("q", true));
  }
  ASSERT_TRUE(broker.session().settle(100, true, engine::Outcome::acknowledge));
  ASSERT_TRUE(broker.session().settle(200, false, engine::Outcome::requeue));
  EXPECT_EQ(broker.browse("q", {.in_flight = true}, 7), numbered(100, 199));
  EXPECT_EQ(broker.browse("q", {}), numbered(199, backlog));
}

TEST_F(Reading, ADamagedMessageIsListedWithoutItsContent) {
  broker.stop();
  broker.damage(broker.records(storage::RecordType::publish).at(500));
  broker.start();
  Bodies expected = numbered(0, backlog);
  expected[500] = "";
  EXPECT_EQ(broker.browse("q", {}), expected);
}

TEST_F(Reading, AReadThatFailsIsRepeated) {
  broker.machine.disk.faults.failure_one_in = 10;
  EXPECT_EQ(broker.browse("q", {}), numbered(0, backlog));
}

}  // namespace
}  // namespace waybill::unit
