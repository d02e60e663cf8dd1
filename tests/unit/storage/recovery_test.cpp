#include <gtest/gtest.h>

#include "unit/broker.hpp"

namespace waybill::unit {
namespace {

using storage::RecordType;

// A stopped broker whose queue has had 1,000 messages, of which the first ten are gone.
class Damage : public testing::Test {
 protected:
  void SetUp() override {
    broker.declare("q");
    broker.publish("q", numbered(0, 1000));
    for (int count = 0; count < 10; ++count) {
      ASSERT_TRUE(broker.get("q"));
    }
    broker.stop();
    ASSERT_EQ(broker.findings(), Bodies());
  }

  void expect_reported(const std::string& file) {
    const auto findings = broker.findings();
    ASSERT_FALSE(findings.empty());
    EXPECT_TRUE(findings.front().contains(file)) << findings.front();
  }

  Broker broker;
};

TEST_F(Damage, AnIndexPageIsRebuiltFromTheJournal) {
  const Broker::Stored page = broker.records(RecordType::page).at(5);
  broker.damage(page);
  expect_reported(page.file);
  broker.start();
  Bodies bodies;
  size_t rebuilt = 0;
  while (const auto taken = broker.get("q")) {
    bodies.push_back(taken->body);
    rebuilt += taken->redelivered ? 1 : 0;  // the page alone knew that they were not
  }
  EXPECT_EQ(bodies, numbered(10, 1000));
  EXPECT_EQ(rebuilt, (page.extent.size - storage::record_header_size) / sizeof(storage::Entry));
}

TEST_F(Damage, AMessageCostsOnlyItself) {
  const Broker::Stored message = broker.records(RecordType::publish).at(500);
  broker.damage(message);
  expect_reported(message.file);
  broker.start();
  Bodies expected = numbered(10, 1000);
  std::erase(expected, "500");
  EXPECT_EQ(broker.drain("q"), expected);
  EXPECT_EQ(std::ranges::count(broker.events, EventKind::lost, &Broker::Seen::kind), 1);
}

TEST_F(Damage, ACheckpointHasASecondCopy) {
  const auto copies = broker.records(RecordType::checkpoint);
  broker.damage(copies.at(copies.size() - 2));
  broker.start();
  EXPECT_FALSE(broker.get("q").value().redelivered);
  EXPECT_EQ(broker.drain("q"), numbered(11, 1000));
}

TEST_F(Damage, BothCopiesOfTheCheckpointCostNoMessage) {
  const auto copies = broker.records(RecordType::checkpoint);
  broker.damage(copies.at(copies.size() - 2));
  broker.damage(copies.back());
  broker.start();
  EXPECT_EQ(broker.drain("q"), numbered(10, 1000));
}

TEST_F(Damage, TheJournalStandsInForTheManifest) {
  broker.flip_bit(storage::manifest_name, 20);
  expect_reported(storage::manifest_name);
  broker.start();
  EXPECT_EQ(broker.drain("q"), numbered(10, 1000));
  broker.stop();
  EXPECT_EQ(broker.findings(), Bodies());
}

TEST(MessageIds, NeverRepeatAfterACrashOrAStop) {
  Broker broker;
  broker.declare("q");
  for (int run = 0; run < 12; ++run) {
    broker.publish("q", {"synced"});
    // The disk hears of none of these ids.
    broker.send("q", "unsynced", {});
    broker.send("q", "transient", {.persistent = false});
    broker.send("nowhere", "unroutable", {});
    if (run % 3 == 2) {
      broker.stop();
    } else {
      broker.lose_power();
    }
    broker.start();
  }
  std::erase_if(broker.events, [](const auto& event) { return event.kind != EventKind::arrived; });
  ASSERT_EQ(broker.events.size(), 48U);
  for (size_t number = 1; number < broker.events.size(); ++number) {
    EXPECT_LT(broker.events[number - 1].id, broker.events[number].id);
  }
}

}  // namespace
}  // namespace waybill::unit
