// The numbers that keep the link from doubling a message.
#include "link/sequences.hpp"

#include <gtest/gtest.h>

#include "unit/broker.hpp"

namespace waybill::link {
namespace {

class LinkSequences : public testing::Test {
 protected:
  LinkSequences() { broker.declare("q"); }

  engine::Context& context() { return broker.machine.engine().context(); }

  // Returns its id, once it is on disk.
  MessageId store() {
    const MessageId id = context().store.next_id();
    broker.publish("q", {"message"});
    return id;
  }

  void crash() {
    broker.lose_power();
    broker.start();
  }

  void mark(Bytes peer, Bytes run, uint8_t lane, MessageId id) {
    Marks marks(context().ledger, peer);
    marks.choose_run(run);
    marks.add(lane, id);
    marks.save();
  }

  bool has(Bytes peer, Bytes run, uint8_t lane, MessageId id) {
    Marks marks(context().ledger, peer);
    marks.choose_run(run);
    return marks.has(lane, id);
  }

  unit::Broker broker;
};

TEST_F(LinkSequences, MessageKeepsItsTokenAndEachRunHasANewOne) {
  std::map<std::string, MessageId> by_token;
  for (size_t run = 1; run <= 3; ++run) {
    const Runs runs(context());
    const MessageId id = store();
    by_token[runs.of(id).token] = id;
    EXPECT_EQ(by_token.size(), run);
    for (const auto& [token, earlier] : by_token) {
      EXPECT_EQ(runs.of(earlier).token, token);
    }
    crash();
  }
}

TEST_F(LinkSequences, SenderThatStartsFromTheSameIdsHasAnotherToken) {
  const MessageId next = context().store.next_id();
  const std::string first = Runs(context()).of(next).token;
  EXPECT_NE(Runs(context()).of(next).token, first);
}

TEST_F(LinkSequences, MarkIsOfOnePeerRunAndLaneAndOutlivesACrash) {
  mark("shop", "run", 4, MessageId{10});
  store();
  crash();
  EXPECT_TRUE(has("shop", "run", 4, MessageId{9}));
  EXPECT_TRUE(has("shop", "run", 4, MessageId{10}));
  EXPECT_FALSE(has("shop", "run", 4, MessageId{11}));
  EXPECT_FALSE(has("shop", "run", 5, MessageId{1}));
  EXPECT_FALSE(has("shop", "other", 4, MessageId{1}));
  EXPECT_FALSE(has("other", "run", 4, MessageId{1}));
}

TEST_F(LinkSequences, PeersWhoseNamesRunIntoTheirTokensKeepApart) {
  mark("shop 1", "run", 4, MessageId{10});
  EXPECT_FALSE(has("shop", "1 run", 4, MessageId{1}));
}

TEST_F(LinkSequences, ChangeOfRunKeepsWhatWasNotSavedYet) {
  Marks marks(context().ledger, "shop");
  marks.choose_run("old");
  marks.add(4, MessageId{10});
  marks.choose_run("new");
  EXPECT_FALSE(marks.has(4, MessageId{10}));
  marks.choose_run("old");
  EXPECT_TRUE(marks.has(4, MessageId{10}));
}

TEST_F(LinkSequences, RunsThatHaveLongBroughtNothingAreForgotten) {
  for (uint64_t run = 0; run < 100; ++run) {
    mark("shop", "busy", 0, MessageId{run});
    mark("shop", std::to_string(run), 4, MessageId{10});
  }
  EXPECT_FALSE(has("shop", "0", 4, MessageId{10}));
  EXPECT_TRUE(has("shop", "90", 4, MessageId{10}));
  EXPECT_TRUE(has("shop", "busy", 0, MessageId{1}));
}

}  // namespace
}  // namespace waybill::link
