// A batch counts whole or not at all, and so does what rides with it.
#include <gtest/gtest.h>

#include "unit/broker.hpp"

namespace waybill::unit {
namespace {

using storage::RecordType;

// The last batch has the acknowledgement of "old", and three messages, one with a duplicate id. The
// power fails before a mark can follow it.
class LastBatch : public testing::Test {
 protected:
  void SetUp() override {
    broker.declare("q");
    broker.publish("q", {"old"});
    const uint64_t tag = broker.get("q", true).value().tag;
    ASSERT_TRUE(broker.session().settle(tag, false, engine::Outcome::acknowledge));
    broker.send("q", "a", {.headers = id.view()});
    broker.send("q", "b", {});
    broker.send("q", "c", {});
    broker.publish("q", {});
    broker.lose_power();
  }

  Bodies after_restart_and_resend() {
    broker.start();
    broker.publish("q", {"a"}, {.headers = id.view()});
    return broker.drain("q");
  }

  const TableWriter id = TableWriter().text(engine::instruction::duplicate_id, "1");
  Broker broker;
};

TEST_F(LastBatch, CountsIfItIsWhole) {
  EXPECT_EQ(after_restart_and_resend(), (Bodies{"a", "b", "c"}));
}

class TornBatch : public LastBatch, public testing::WithParamInterface<RecordType> {};

TEST_P(TornBatch, IsDroppedWhole) {
  broker.damage(broker.records(GetParam()).back());
  EXPECT_EQ(broker.findings(), Bodies());
  EXPECT_EQ(after_restart_and_resend(), (Bodies{"old", "a"}));
  broker.pass(100ms);
  broker.lose_power();
  broker.start();
  EXPECT_EQ(broker.drain("q"), Bodies());
}

INSTANTIATE_TEST_SUITE_P(AtAnyRecord, TornBatch,
                         testing::Values(RecordType::publish, RecordType::removals,
                                         RecordType::rider, RecordType::commit));

TEST(Batch, OneThatAMarkFollowsCountsWithoutItsCommit) {
  Broker broker;
  broker.declare("q");
  broker.publish("q", {"confirmed"});
  broker.pass(100ms);
  broker.lose_power();
  broker.damage(broker.records(RecordType::commit).back());
  broker.start();
  EXPECT_EQ(broker.drain("q"), Bodies{"confirmed"});
}

TEST_F(LastBatch, ACheckpointInATornOneDoesNotStandInForTheManifest) {
  broker.start();
  broker.lose_power();
  broker.damage(broker.records(RecordType::rider).back());
  broker.flip_bit(storage::manifest_name, 20);
  EXPECT_EQ(after_restart_and_resend(), (Bodies{"a", "b", "c"}));
}

struct LargeRider : storage::Rider {
  explicit LargeRider(size_t size) : size(size) {}
  void write(Buffer& out, bool everything, storage::Ticket /*batch*/) override {
    // It gives up, so that a broker which would go on for ever fails the test.
    if (everything && ++checkpoints < 100) {
      out.append(std::string(size, 'x'));
    }
  }
  void restore(Bytes /*written*/) override {}

  size_t size;
  int checkpoints = 0;
};

TEST(Batch, RidersLargerThanASegmentLetTheCheckpointsComeToRest) {
  LargeRider rider(3 * small_limits().segment_size);
  Broker broker;
  broker.machine.store().journal().carry(storage::Rider::Seat::trace, rider);
  broker.declare("q");
  broker.publish("q", Bodies(40, std::string(kib, 'x')));
  ASSERT_EQ(broker.drain("q").size(), 40U);
  broker.pass(20s);
  EXPECT_GT(rider.checkpoints, 0);
  EXPECT_LT(rider.checkpoints, 5);
}

TEST(Batch, OneSegmentIsLeftWhereverASmallCheckpointFalls) {
  const size_t step = small_limits().segment_size / 32;
  for (size_t count = 32; count < 96; ++count) {
    LargeRider rider(4 * step);
    storage::Limits limits = small_limits();
    limits.spare_segments = 0;
    Broker broker(limits);
    broker.machine.store().journal().carry(storage::Rider::Seat::trace, rider);
    broker.declare("q");
    broker.publish("q", Bodies(count, std::string(step, 'x')));
    ASSERT_EQ(broker.drain("q").size(), count);
    broker.pass(5s);
    const std::vector<Broker::Stored> commits = broker.records(RecordType::commit);
    for (const RecordType type : {RecordType::publish, RecordType::checkpoint}) {
      for (const Broker::Stored& record : broker.records(type)) {
        ASSERT_EQ(record.file, commits.back().file) << count;
      }
    }
  }
}

struct WatchfulRider : storage::Rider {
  void write(Buffer& /*out*/, bool everything, storage::Ticket batch) override {
    calls.emplace_back(everything, std::to_underlying(batch));
  }
  void restore(Bytes /*written*/) override {}

  std::vector<std::pair<bool, uint64_t>> calls;
};

TEST(Batch, NoRiderWritesWhileItIsHalfRestored) {
  WatchfulRider rider;
  storage::Limits limits = small_limits();
  limits.segment_size = mib;  // so no checkpoint is taken
  Broker broker(limits);
  broker.declare("q");
  broker.publish("q", numbered(0, 2000));
  broker.lose_power();
  broker.rider = &rider;
  broker.start();
  const auto [everything, batch] = rider.calls.at(0);
  EXPECT_TRUE(everything);
  EXPECT_GT(batch, 1U);  // the replay has written pages
}

}  // namespace
}  // namespace waybill::unit
