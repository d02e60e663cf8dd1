#include "store_rig.hpp"

namespace waybill::trace {
namespace {

constexpr auto trace_worker = std::to_underlying(Worker::trace);

class TraceStore : public testing::Test, public StoreRig {
 protected:
  // Each is named by the prefix and its number, and is delivered.
  void fill(Bytes prefix, int count, bool lasting) {
    for (int number = 0; number < count; ++number) {
      deliver(send({fmt::format("{}{}", prefix, number), {"a"}, lasting}));
      number % 10 == 9 ? sync() : turn();
    }
    sync();
  }

  std::string first_file() { return disk.list().value().at(0).name; }
};

TEST_F(TraceStore, DoesNothingUntilItHasStarted) {
  start();
  fill("m", 30, false);
  kill();
  const uint64_t used = disk.used();
  ASSERT_TRUE(open());
  store->end_turn();
  EXPECT_TRUE(store->close());
  EXPECT_FALSE(workers->step_all());
  EXPECT_EQ(disk.used(), used);
}

TEST_F(TraceStore, ComesToRest) {
  start();
  fill("l", 30, true);
  fill("t", 30, false);
  for (int second = 0; second < 4; ++second) {
    settle(1s);
  }
  EXPECT_TRUE(storage->journal().is_at_rest());
  storage.reset();
  EXPECT_FALSE(clock.next_due());
}

TEST_F(TraceStore, NeverRunsAheadOfTheJournal) {
  start();
  sync();
  for (int number = 0; number < 100; ++number) {
    send({"unconfirmed"});
  }
  for (int second = 0; second < 3; ++second) {
    turn(1s);
    while (workers->work(trace_worker) && workers->finish()) {
    }
  }
  kill();
  start();
  EXPECT_EQ(state_of("unconfirmed"), "unknown");
}

TEST_F(TraceStore, AnEventWithNoRecordReachesTheJournalByItself) {
  start();
  send({"unroutable", {}});
  settle();
  settle(1s);
  settle(1s);
  lose_power();
  start();
  EXPECT_EQ(state_of("unroutable"), "dropped");
}

// What the journal had synced must be there, whenever the power fails and whatever the trace files
// suffer before that. What is there beyond it must be the next events in order.
TEST(TraceStorePower, KeepsAnUnbrokenRunOfLastingEvents) {
  int crashes = 0;
  for (uint64_t seed = 1; seed <= 40; ++seed) {
    StoreRig rig(seed);
    Ids kept;
    for (int run = 0; run < 4; ++run) {
      rig.start();
      Ids sent = kept;
      size_t synced = kept.size();
      rig.disk.faults = {.failure_one_in = seed % 2 * 20,
                         .sync_failure_one_in = seed % 3 * 5,
                         .calls_before_crash = static_cast<int64_t>(rig.chance.below(80))};
      try {
        for (int number = 0; number < 120; ++number) {
          sent.push_back(rig.send({fmt::format("{}-{}", run, number)}).key);
          rig.send({"transient", {"b"}, false});
          rig.turn(Duration(rig.chance.below(200)));
          rig.workers->work(rig.chance.below(worker_count));
          if (rig.chance.one_in(5)) {
            rig.sync();
            synced = sent.size();
          }
        }
      } catch (const fakes::Crash&) {
        ++crashes;
      }
      rig.disk.faults = {};
      rig.chance.one_in(3) ? rig.kill() : rig.lose_power();
      rig.start();
      kept = rig.ids_of({.recipient = "a", .state = State::waiting, .limit = 500});
      std::ranges::reverse(kept);
      ASSERT_GE(kept.size(), synced) << "seed " << seed;
      sent.resize(kept.size());
      ASSERT_EQ(kept, sent) << "seed " << seed;
      rig.lose_power();
    }
  }
  EXPECT_GT(crashes, 0);
}

TEST_F(TraceStore, DamageCostsOnlyItsChunk) {
  start();
  fill("m", 100, true);
  settle(1s);
  sync();
  kill();
  disk.overwrite(first_file(), 70, "damage");
  start();
  const Answer answer = search({.limit = 500});
  EXPECT_TRUE(answer.incomplete);
  EXPECT_LT(answer.journeys.size(), 100);
  EXPECT_GT(answer.journeys.size(), 85);
  const Located located = locate("m0", "a");
  EXPECT_TRUE(located.ids.empty());
  EXPECT_GT(located.complete_from, MessageId{1000});
}

TEST_F(TraceStore, RebuildsWhatFollowsTheChunks) {
  for (const size_t from_end : {5, 140}) {
    start(true);
    fill(std::to_string(from_end) + "-", 50, true);
    kill();
    disk.overwrite(first_file(), disk.content(first_file()).size() - from_end, "xxxx");
  }
  start(true);
  EXPECT_EQ(ids_of({}).size(), 100);
  EXPECT_EQ(state_of("5-0"), "delivered");
}

TEST_F(TraceStore, RefusesANewerFormatByName) {
  start();
  stop();
  disk.overwrite(first_file(), 0, storage::FileHeader{.format = 99}.encode());
  const Result<> opened = open();
  ASSERT_FALSE(opened);
  EXPECT_TRUE(opened.error().text.contains(first_file() + " has format 99"));
}

TEST_F(TraceStore, ATransientFloodLeavesLastingJourneys) {
  limits.max_size = 40'000;
  start();
  fill("l", 200, true);
  fill("t", 4000, false);
  EXPECT_LE(disk.used(), limits.max_size);
  EXPECT_EQ(state_of("l0"), "delivered");
  EXPECT_EQ(state_of("t0"), "unknown");
  const Located located = locate("t0", "a");
  EXPECT_GT(located.complete_from, MessageId{1200});
  EXPECT_EQ(located.lasting_complete_from, MessageId{1000});

  fill("more", 4000, true);
  EXPECT_LE(disk.used(), limits.max_size);
  EXPECT_EQ(state_of("l0"), "unknown");
  EXPECT_EQ(state_of("t3950"), "delivered");
}

TEST_F(TraceStore, ForgetsByAgeButFindsAMessageThatMovesAgain) {
  start();
  const Copy kept = move(send({"old"}), "a", {.kind = EventKind::parked, .part = Part::parked});
  settle();
  for (int day = 1; day <= 46; ++day) {
    EXPECT_EQ(state_of("old"), day <= 45 ? "parked" : "unknown");
    settle(24h);
    sync();
  }
  EXPECT_EQ(disk.used(), 0);
  EXPECT_GT(locate("old", "a").complete_from, kept.id);
  deliver(move(kept, "a", {.kind = EventKind::replayed}));
  const Journey journey = find("old").value();
  EXPECT_EQ(journey.state, State::delivered);
  EXPECT_EQ(journey.sequence, kept.origin);
  EXPECT_EQ(journey.arrived, kept.arrived);
  EXPECT_EQ(ids_of({}), Ids{"old"});
}

TEST_F(TraceStore, MakesRoomOnAFullDisk) {
  disk.faults.capacity = 10'000;
  start();
  fill("m", 2000, true);
  EXPECT_FALSE(store->status().error);
  EXPECT_EQ(state_of("m0"), "unknown");
  EXPECT_EQ(state_of("m1900"), "delivered");
}

TEST_F(TraceStore, ABrokenDiskHoldsNobodyUpAndTakesBoundedMemory) {
  limits.most_waiting = 3000;
  limits.behind_size = 1000;
  start();
  send({"before"});
  fill("m", 100, true);
  settle(1s);
  const uint64_t written = store->status().bytes;
  disk.faults.failure_one_in = 1;
  fill("dropped", 1000, true);
  EXPECT_TRUE(store->status().error);
  EXPECT_FALSE(store->is_behind());
  EXPECT_LT(store->status().bytes, written + 4000);

  disk.faults.failure_one_in = 0;
  settle(1s);
  EXPECT_FALSE(store->status().error);
  EXPECT_EQ(state_of("dropped100"), "unknown");
  EXPECT_EQ(state_of("dropped999"), "delivered");
  EXPECT_TRUE(find("before")->recipients[0].cause.contains("may be missing"));
  EXPECT_GT(locate("dropped100", "a").complete_from, MessageId{1201});
}

TEST_F(TraceStore, ASlowWorkerHoldsPublishersAndLosesNothing) {
  limits.most_waiting = 3000;
  limits.behind_size = 1000;
  start();
  for (int number = 0; number < 600; ++number) {
    send({std::to_string(number), {"a"}, false});
    turn();
  }
  EXPECT_TRUE(store->is_behind());
  settle();
  EXPECT_FALSE(store->is_behind());
  EXPECT_EQ(ids_of({}).size(), 600);
}

}  // namespace
}  // namespace waybill::trace
