// Paging and merging, through the engine.
#include <gtest/gtest.h>

#include "unit/broker.hpp"

namespace waybill::unit {
namespace {

using storage::RecordType;

// Their index alone is four times the memory budget.
constexpr int backlog = 4096;

TEST(Paging, KeepsOrderAndPriorityWithinTheMemoryBudget) {
  Broker broker;
  broker.declare("q", TableWriter().integer("x-max-priority", 2));
  std::array<Bodies, 3> by_priority;
  for (const std::string& body : numbered(0, backlog)) {
    const auto priority = static_cast<uint8_t>(broker.machine.chance.below(3));
    const bool persistent = broker.machine.chance.one_in(2);
    broker.publish("q", {body}, {.persistent = persistent, .priority = priority});
    by_priority.at(priority).push_back(body);
  }
  Bodies expected = by_priority[2];
  expected.insert(expected.end(), by_priority[1].begin(), by_priority[1].end());
  expected.insert(expected.end(), by_priority[0].begin(), by_priority[0].end());

  EXPECT_EQ(broker.drain("q"), expected);
  EXPECT_GT(broker.waits_for_disk, 0U);
  EXPECT_LE(broker.peak_memory, broker.machine.limits.memory_budget);
}

TEST(Paging, RequeuedMessagesGoBackToTheirPlaces) {
  Broker broker;
  broker.declare("q");
  broker.publish("q", numbered(0, backlog));
  for (int count = 0; count < 1000; ++count) {
    ASSERT_TRUE(broker.get("q", true));
  }
  for (uint64_t step = 0; step < 1000; ++step) {
    const uint64_t scattered = 1 + step * 37 % 1000;
    ASSERT_TRUE(broker.session().settle(scattered, false, engine::Outcome::requeue));
    broker.machine.settle();
  }
  EXPECT_EQ(broker.drain("q"), numbered(0, backlog));
}

TEST(Paging, APurgeReadsNoPage) {
  Broker broker;
  broker.declare("q");
  broker.publish("q", numbered(0, backlog));
  ASSERT_GT(broker.records(RecordType::page).size(), 50U);

  broker.machine.disk.faults.calls_before_crash = 0;  // any call to the disk would throw
  EXPECT_EQ(broker.queue("q").purge("ann"), uint64_t{backlog});
  broker.machine.disk.faults = {};
  for (int turn = 0; turn < 10; ++turn) {
    broker.machine.turn(10ms);
    EXPECT_FALSE(broker.machine.workers().work(std::to_underlying(Worker::read)));
    broker.machine.workers().step_all();
  }
  broker.lose_power();
  broker.start();
  EXPECT_EQ(broker.drain("q"), Bodies());
}

TEST(Paging, AShortTtlDeepInABacklogExpiresOnTime) {
  Broker broker;
  broker.declare("dead");
  broker.declare(
      "q",
      TableWriter().text("x-dead-letter-exchange", "").text("x-dead-letter-routing-key", "dead"));
  broker.publish("q", numbered(0, backlog / 2), {.expiration = "300000"});
  broker.publish("q", {"brief"}, {.expiration = "100"});
  broker.publish("q", numbered(backlog / 2, backlog));

  broker.pass(99ms);
  EXPECT_EQ(broker.drain("dead"), Bodies());
  broker.pass(10ms);
  EXPECT_EQ(broker.drain("dead"), Bodies{"brief"});
  EXPECT_EQ(broker.drain("q"), numbered(0, backlog));
}

// Many queues that fill at once push each other's pages out while those are still small. A
// checkpoint lists every stored page, so with enough messages to outweigh those still in memory,
// its size tells how many there are.
size_t checkpoint_size_after_crowding(size_t pages_before_merging) {
  storage::Limits limits = small_limits();
  limits.page_entries = 128;  // several times what a queue gathers before it is pushed out
  limits.pages_before_merging = pages_before_merging;
  Broker broker(limits);
  const Bodies queues = numbered(0, 40);
  const Bodies bodies = numbered(0, 800);
  for (const std::string& name : queues) {
    broker.declare(name);
  }
  for (const std::string& body : bodies) {
    for (const std::string& name : queues) {
      broker.send(name, body, {});
    }
    broker.machine.settle();
  }
  broker.stop();
  const size_t size = broker.records(RecordType::checkpoint).back().extent.size;
  broker.start();
  for (const std::string& name : queues) {
    EXPECT_EQ(broker.drain(name), bodies);
  }
  return size;
}

TEST(Paging, SmallPagesAreMerged) {
  EXPECT_LT(checkpoint_size_after_crowding(50), checkpoint_size_after_crowding(1'000'000) / 2);
}

}  // namespace
}  // namespace waybill::unit
