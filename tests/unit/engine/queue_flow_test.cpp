// What becomes of messages that leave a queue, and what the event sink hears of it.
#include <gtest/gtest.h>

#include "unit/broker.hpp"

namespace waybill::unit {
namespace {

using engine::Outcome;
using Lines = std::vector<std::string>;

TableWriter dying_into(Bytes queue) {
  return TableWriter().text("x-dead-letter-exchange", "").text("x-dead-letter-routing-key", queue);
}

class QueueFlow : public testing::Test {
 protected:
  void settle_next(Bytes queue, Outcome outcome) {
    ASSERT_TRUE(broker.session().settle(broker.get(queue, true).value().tag, false, outcome));
    broker.machine.settle();
  }

  // Each parked message, as its body and the reason. They stay where they are.
  Lines parked(Bytes queue) {
    using State = storage::QueueIndex::Content::State;
    storage::QueueIndex& index = broker.queue(queue).index(Part::parked);
    std::vector<storage::Entry> seen;
    Lines lines;
    for (int attempt = 0; attempt < 100 && index.ready().count > 0; ++attempt) {
      const storage::Entry* entry = index.front();
      if (entry != nullptr && index.read(*entry).state == State::ready) {
        const Message message = Message::decode(index.read(*entry).message);
        const Bytes why = message.annotations.text(annotation::cause);
        lines.push_back(std::string(message.body) + ": " + std::string(why));
        seen.push_back(index.pop());
        continue;
      }
      if (entry != nullptr) {
        index.fetch_front();
      }
      broker.machine.settle();
    }
    for (const storage::Entry& entry : seen) {
      index.put_back(entry);
    }
    return lines;
  }

  // After a crash the journal is replayed, and after a stop the checkpoint is all there is.
  void expect_parked_for_good(Bytes queue, const Lines& expected) {
    broker.pass(100ms);
    EXPECT_EQ(parked(queue), expected);
    broker.lose_power();
    broker.start();
    EXPECT_EQ(parked(queue), expected);
    broker.stop();
    broker.start();
    EXPECT_EQ(parked(queue), expected);
    EXPECT_EQ(broker.queue(queue).size(), 0U);
  }

  Lines story() const {
    using enum EventKind;
    const std::map<EventKind, std::string> names{
        {arrived, "arrived"},     {dead_lettered, "dead_lettered"},
        {parked, "parked"},       {acknowledged, "acknowledged"},
        {discarded, "discarded"}, {left, "left"},
        {requeued, "requeued"},   {rejected, "rejected"},
        {shed, "shed"},           {refused, "refused"}};
    Lines lines;
    for (const auto& [kind, id, queue, user, successor] : broker.events) {
      if (kind == started) {
        continue;
      }
      std::string line = names.at(kind);
      line += " " + std::to_string(std::to_underlying(id));
      line += queue.empty() ? "" : " in " + queue;
      line += user.empty() ? "" : " by " + user;
      line +=
          successor == MessageId{} ? "" : " as " + std::to_string(std::to_underlying(successor));
      lines.push_back(line);
    }
    return lines;
  }

  Broker broker;
};

TEST_F(QueueFlow, AMissingDeadLetterExchangeParks) {
  broker.declare("q", TableWriter().text("x-dead-letter-exchange", "missing"));
  broker.publish("q", {"order"});
  settle_next("q", Outcome::reject);
  EXPECT_EQ(story().back(), "parked 1 in q as 2");
  expect_parked_for_good("q", {"order: the dead-letter exchange does not exist"});
}

TEST_F(QueueFlow, APureExpiryCycleParks) {
  broker.declare("a", dying_into("b").integer("x-message-ttl", 10));
  broker.declare("b", dying_into("a").integer("x-message-ttl", 10));
  broker.publish("a", {"order"});
  expect_parked_for_good("b", {"order: dead-lettering it would go round in a cycle"});
  EXPECT_EQ(parked("a"), Lines());
  EXPECT_EQ(broker.drain("a"), Bodies());
}

TEST_F(QueueFlow, ACycleWithARejectionInItGoesOn) {
  broker.declare("work", dying_into("wait"));
  broker.declare("wait", dying_into("work").integer("x-message-ttl", 10));
  broker.publish("work", {"order"});
  for (int round = 0; round < 5; ++round) {
    settle_next("work", Outcome::reject);
    broker.pass(20ms);
  }
  EXPECT_EQ(broker.drain("work"), Bodies{"order"});
}

TEST_F(QueueFlow, AFullDeadLetterQueueParks) {
  broker.declare("dead",
                 TableWriter().integer("x-max-length", 1).text("x-overflow", "reject-publish"));
  broker.declare("q", dying_into("dead").integer("x-message-ttl", 10));
  broker.publish("q", numbered(0, 3));
  expect_parked_for_good("q",
                         {"1: the dead-letter queue is full", "2: the dead-letter queue is full"});
  EXPECT_EQ(broker.drain("dead"), Bodies{"0"});
}

TEST_F(QueueFlow, TheSinkHearsOfADeliveryInOrder) {
  broker.declare("q");
  broker.publish("q", {"order"});
  settle_next("q", Outcome::requeue);
  settle_next("q", Outcome::acknowledge);
  EXPECT_EQ(story(), (Lines{"arrived 1 by ann", "left 1 in q by ann", "requeued 1 in q by ann",
                            "left 1 in q by ann", "acknowledged 1 in q by ann"}));
}

TEST_F(QueueFlow, TheSinkFollowsAnExpiredMessageToItsSuccessor) {
  broker.declare("dead");
  broker.declare("q", dying_into("dead"));
  broker.publish("q", {"order"}, {.expiration = "50"});
  broker.pass(1s);
  EXPECT_EQ(broker.drain("dead"), Bodies{"order"});
  EXPECT_EQ(story(), (Lines{"arrived 1 by ann", "shed 1 in q", "dead_lettered 1 in q as 2",
                            "left 2 in dead by ann"}));
}

TEST_F(QueueFlow, TheSinkHearsOfMessagesThatFindNoRoom) {
  broker.declare("drops", TableWriter().integer("x-max-length", 0));
  broker.declare("refuses",
                 TableWriter().integer("x-max-length", 0).text("x-overflow", "reject-publish"));
  for (const Bytes key : {"drops", "refuses", "nowhere"}) {
    broker.publish(key, {"order"});
  }
  EXPECT_EQ(story(), (Lines{"arrived 1 by ann", "discarded 1 in drops", "arrived 2 by ann",
                            "refused 2 in refuses", "arrived 3 by ann"}));
}

}  // namespace
}  // namespace waybill::unit
