// Consumers that select, browse, stand by or count their credit; groups; and last values. The
// storage is so small that most messages and index pages are on disk.
#include <gtest/gtest.h>

#include "engine/virtual_host.hpp"
#include "unit/broker.hpp"

namespace waybill::unit {
namespace {

using engine::Outcome;

TableWriter selecting(Bytes selector) {
  return TableWriter().text(engine::asking::selector, selector);
}

TableWriter asking_to(Bytes flag) {
  return TableWriter().flag(flag, true);
}

// A consumer of the queue "q", with a session of its own.
class Taker : engine::Session::Outlet {
 public:
  explicit Taker(Broker& broker, const TableWriter& arguments = {},
                 uint64_t credit = engine::Credit::unlimited)
      : session(broker.session().client(), *this), broker_(broker) {
    EXPECT_TRUE(
        session.consume(broker.queue("q"),
                        {.tag = "t", .arguments = arguments.view(), .credit = {.limit = credit}}));
  }

  engine::Consumer& consumer() { return *session.consumers().begin()->second; }
  // Since the last call.
  Bodies got() {
    broker_.machine.settle();
    return std::exchange(bodies_, {});
  }
  Bodies pull(uint32_t count, bool drains = false) {
    session.set_credit(consumer(), count, drains);
    return got();
  }
  void settle(const std::string& body, Outcome outcome) {
    EXPECT_TRUE(session.settle(tags.extract(body).mapped(), false, outcome));
  }

  engine::Session session;
  std::map<std::string, uint64_t> tags;  // of those that are unsettled
  uint32_t earlier = 0;                  // of the latest
  int dry_runs = 0;

 private:
  void deliver(const engine::Consumer& /*to*/, const engine::Delivery& delivery) override {
    tags[bodies_.emplace_back(delivery.message.body)] = delivery.tag;
    earlier = delivery.earlier;
  }
  void deliver_got(const engine::Delivery& /*delivery*/, uint64_t /*remaining*/) override {}
  void return_unroutable(const Message& /*message*/) override {}
  void cancelled(const engine::Consumer& /*consumer*/) override {}
  void ran_dry(const engine::Consumer& /*consumer*/) override { ++dry_runs; }

  Broker& broker_;
  Bodies bodies_;
};

class Dealing : public testing::Test {
 protected:
  // Each has its number as its body, and as the header `n`.
  void fill(int first, int end, uint8_t priority = 0) {
    for (int number = first; number < end; ++number) {
      put(std::to_string(number), TableWriter().integer("n", number), priority);
    }
  }
  void put(const std::string& body, const TableWriter& headers, uint8_t priority = 0) {
    broker.publish("q", {body}, {.priority = priority, .headers = headers.view()});
  }
  // The first letter of each is its group, or its key.
  void put_all(Bytes header, const Bodies& bodies) {
    for (const std::string& body : bodies) {
      put(body, TableWriter().text(header, body.substr(0, 1)));
    }
  }

  Broker broker;
};

TEST_F(Dealing, ASelectorLooksAtEachMessageOnce) {
  broker.declare("q");
  fill(0, 2000);
  {
    Taker taker(broker, selecting("n = 1500 OR n > 2098"));
    EXPECT_EQ(taker.got(), Bodies{"1500"});
    fill(2000, 2100);
    EXPECT_EQ(taker.got(), Bodies{"2099"});
    EXPECT_EQ(taker.consumer().examined, 2100U);
    taker.settle("1500", Outcome::requeue);
    EXPECT_EQ(taker.got(), Bodies{"1500"});
    EXPECT_EQ(taker.consumer().examined, 2101U);
    taker.settle("1500", Outcome::acknowledge);
  }
  broker.pass(100ms);
  broker.lose_power();
  broker.start();
  Bodies rest = numbered(0, 2100);
  std::erase(rest, "1500");
  EXPECT_EQ(broker.drain("q"), rest);
}

TEST_F(Dealing, ConsumersWithAndWithoutSelectorsTakeTurns) {
  broker.declare("q");
  Taker plain(broker);
  Taker choosy(broker, selecting("n >= 0"));
  fill(0, 4);
  EXPECT_EQ(plain.got(), (Bodies{"0", "2"}));
  EXPECT_EQ(choosy.got(), (Bodies{"1", "3"}));
}

TEST_F(Dealing, ABrowserChangesNothingAndEnds) {
  broker.declare("q");
  fill(0, 500);
  broker.events.clear();
  Taker all(broker, asking_to(engine::asking::browse));
  Taker some(broker, selecting("n < 2").flag(engine::asking::browse, true));
  EXPECT_EQ(broker.queue("q").consumer_count(), 0U);
  EXPECT_EQ(all.got(), numbered(0, 500));
  EXPECT_EQ(some.got(), numbered(0, 2));
  EXPECT_EQ(all.dry_runs, 1);
  EXPECT_EQ(some.dry_runs, 1);
  EXPECT_TRUE(all.session.consumers().empty());
  all.settle("0", Outcome::acknowledge);
  EXPECT_TRUE(broker.events.empty());
  EXPECT_FALSE(broker.get("q")->redelivered);
  EXPECT_EQ(broker.drain("q"), numbered(1, 500));
}

TEST_F(Dealing, CreditIsUsedUpOrDrained) {
  broker.declare("q");
  fill(0, 300);
  for (const Bytes selector : {"n < 3 OR n = 299", ""}) {
    Taker taker(broker, selecting(selector), 0);
    EXPECT_EQ(taker.got(), Bodies{});
    EXPECT_EQ(taker.pull(2, true), numbered(0, 2));
    EXPECT_EQ(taker.dry_runs, 0);
    EXPECT_EQ(taker.pull(1000, true).back(), "299");
    EXPECT_EQ(taker.dry_runs, 1);
    taker.settle("0", Outcome::release);
    EXPECT_EQ(taker.got(), Bodies{});
  }
}

TEST_F(Dealing, OnlyADeliveryThatWasSeenCounts) {
  broker.declare("q");
  fill(0, 1);
  Taker taker(broker);
  std::vector<uint32_t> counts;
  for (const Outcome outcome : {Outcome::unseen, Outcome::requeue, Outcome::unseen,
                                Outcome::release, Outcome::acknowledge}) {
    ASSERT_EQ(taker.got(), Bodies{"0"});
    counts.push_back(taker.earlier);
    taker.settle("0", outcome);
  }
  EXPECT_EQ(counts, (std::vector<uint32_t>{0, 0, 1, 1, 2}));
}

TEST_F(Dealing, WhatIsGivenUpIsNeverDropped) {
  broker.declare("q");
  fill(0, 2);
  Taker taker(broker);
  taker.got();
  taker.settle("0", Outcome::give_up);
  broker.declare(engine::default_dead_letter_queue);
  taker.settle("1", Outcome::give_up);
  EXPECT_EQ(broker.queue("q").count(Part::parked), 1U);
  EXPECT_EQ(broker.drain(engine::default_dead_letter_queue), Bodies{"1"});
}

TEST_F(Dealing, OthersStandByForAnExclusiveConsumer) {
  broker.declare("q");
  Taker plain(broker);
  auto first = std::make_unique<Taker>(broker, asking_to(engine::asking::single_active));
  auto second = std::make_unique<Taker>(broker, asking_to(engine::asking::single_active));
  fill(0, 3);
  EXPECT_EQ(first->got(), numbered(0, 3));
  EXPECT_EQ(second->pull(9, true), Bodies{});
  EXPECT_EQ(second->dry_runs, 1);
  first.reset();
  EXPECT_EQ(second->pull(9), numbered(0, 3));
  second.reset();
  EXPECT_EQ(plain.got(), numbered(0, 3));
}

TEST_F(Dealing, AGroupStaysWithItsConsumerAndHoldsUpNoOther) {
  broker.declare("q");
  put_all("JMSXGroupID", {"a1", "a2", "b1", "a3", "b2"});
  broker.stop();
  broker.start();
  auto slow = std::make_unique<Taker>(broker, TableWriter(), 1);
  EXPECT_EQ(slow->got(), Bodies{"a1"});
  Taker quick(broker);
  fill(0, 1);
  EXPECT_EQ(quick.got(), (Bodies{"b1", "b2", "0"}));
  EXPECT_EQ(slow->pull(1), Bodies{"a2"});
  slow->settle("a1", Outcome::acknowledge);
  slow.reset();
  EXPECT_EQ(quick.got(), (Bodies{"a2", "a3"}));
}

TEST_F(Dealing, ANegativeSequenceClosesAGroup) {
  broker.declare("q");
  Taker first(broker, {}, 1);
  put_all("JMSXGroupID", {"a1"});
  Taker second(broker);
  put("a2", TableWriter().text("JMSXGroupID", "a").integer("JMSXGroupSeq", -1));
  put_all("JMSXGroupID", {"a3"});
  EXPECT_EQ(second.got(), Bodies{});
  EXPECT_EQ(first.pull(1), (Bodies{"a1", "a2"}));
  EXPECT_EQ(second.got(), Bodies{"a3"});
}

TEST_F(Dealing, ALastValueReplacesOneOnDiskAndOneFromBeforeACrash) {
  broker.declare("q", TableWriter().text("x-last-value-key", "key"));
  put_all("key", {"a1", "b1"});
  fill(0, 400);
  put_all("key", {"c1", "a2"});
  EXPECT_EQ(broker.queue("q").size(), 403U);
  broker.lose_power();
  broker.start();
  put_all("key", {"b2"});
  Bodies expected = numbered(0, 400);
  expected.insert(expected.end(), {"c1", "a2", "b2"});
  EXPECT_EQ(broker.drain("q"), expected);
}

TEST_F(Dealing, AnOldValueThatComesBackYieldsToANewOne) {
  broker.declare("q", TableWriter().text("x-last-value-key", "key"));
  Taker taker(broker, {}, 2);
  put_all("key", {"a1", "b1", "a2"});
  taker.settle("a1", Outcome::requeue);
  taker.settle("b1", Outcome::requeue);
  taker.got();
  EXPECT_EQ(broker.drain("q"), (Bodies{"b1", "a2"}));
}

TEST_F(Dealing, ABindingsSelectorKeepsTheRestOutOfTheQueue) {
  for (const Bytes exchange : {"amq.topic", "amq.direct", "amq.fanout", "amq.headers"}) {
    broker.declare(exchange.substr(4));
    engine::BindingDeclaration binding{exchange, engine::Destination::Kind::queue,
                                       exchange.substr(4), "key"};
    const TableWriter wrong = selecting("n >");
    binding.arguments = wrong.view();
    EXPECT_FALSE(broker.machine.host().bind(binding, nullptr));
    const TableWriter right = selecting("n = 1");
    binding.arguments = right.view();
    EXPECT_TRUE(broker.machine.host().bind(binding, nullptr));
    broker.stop();
    broker.start();
    for (int number = 0; number < 3; ++number) {
      broker.publish("key", {std::to_string(number)},
                     {.exchange = exchange, .headers = TableWriter().integer("n", number).view()});
    }
    EXPECT_EQ(broker.drain(exchange.substr(4)), Bodies{"1"}) << exchange;
  }
}

// The model is a sorted set. Only one consumer has credit at a time, so it says exactly what comes.
class DealingAgainstAModel : public Dealing, public testing::WithParamInterface<uint64_t> {
 protected:
  using Rank = std::pair<int, int>;  // the priority negated, and the number
  static constexpr std::array moduli{1, 2, 7, 97};

  void replace(size_t which) {
    if (takers.at(which)) {
      for (const auto& [body, tag] : takers.at(which)->tags) {
        waiting.insert(ranks.at(std::stoi(body)));
      }
    }
    const std::string selector =
        which == 0 ? "" : fmt::format("n / {0} * {0} = n", moduli.at(which));
    takers.at(which) = std::make_unique<Taker>(broker, selecting(selector), 0);
  }

  void publish_some() {
    for (uint64_t left = chance.between(1, 120); left > 0; --left) {
      const auto number = static_cast<int>(ranks.size());
      const auto priority = static_cast<uint8_t>(chance.one_in(4) ? chance.below(3) : 0);
      waiting.insert(ranks.emplace_back(-priority, number));
      broker.send("q", std::to_string(number),
                  {.persistent = !chance.one_in(3),
                   .priority = priority,
                   .headers = TableWriter().integer("n", number).view()});
    }
  }

  void settle_some(Taker& taker) {
    for (const std::string& body : keys_of(taker.tags)) {
      if (chance.one_in(3)) {
        waiting.insert(ranks.at(std::stoi(body)));
        taker.settle(body, Outcome::release);
      } else if (chance.one_in(2)) {
        taker.settle(body, Outcome::acknowledge);
      }
    }
  }

  void pull(size_t which) {
    const auto count = static_cast<uint32_t>(chance.between(1, 30));
    Taker& taker = *takers.at(which);
    // It is stopped with a read under way, and meanwhile messages come back.
    if (which > 0 && taker.tags.empty() && chance.one_in(2)) {
      taker.session.set_credit(taker.consumer(), count, false);
      broker.machine.turn();
      taker.session.set_credit(taker.consumer(), 0, false);
      expect_next(which, static_cast<uint32_t>(taker.tags.size()));
      settle_some(*chance.pick(takers));
      taker.got();
    }
    EXPECT_EQ(taker.pull(count, true), expect_next(which, count));
  }

  Bodies expect_next(size_t which, uint32_t count) {
    Bodies expected;
    std::erase_if(waiting, [&](const Rank& rank) {
      const bool is_taken = expected.size() < count && rank.second % moduli.at(which) == 0;
      if (is_taken) {
        expected.push_back(std::to_string(rank.second));
      }
      return is_taken;
    });
    return expected;
  }

  fakes::Chance chance{GetParam()};
  std::vector<Rank> ranks;  // by number
  std::set<Rank> waiting;
  std::array<std::unique_ptr<Taker>, moduli.size()> takers;
};

TEST_P(DealingAgainstAModel, EachConsumerGetsTheFirstMessagesThatMatch) {
  broker.declare("q", TableWriter().integer("x-max-priority", 2));
  for (size_t which = 0; which < takers.size(); ++which) {
    replace(which);
  }
  for (int step = 0; step < 300 && !HasFailure(); ++step) {
    const size_t which = chance.below(takers.size());
    const uint64_t action = chance.below(100);
    if (action < 25) {
      publish_some();
    } else if (action < 70) {
      pull(which);
    } else if (action < 94) {
      settle_some(*takers.at(which));
    } else if (action < 99) {
      replace(which);
    } else {
      broker.queue("q").purge({});
      waiting.clear();
    }
    ASSERT_EQ(broker.queue("q").size(), waiting.size()) << "step " << step;
  }
  Taker browser(broker, asking_to(engine::asking::browse));
  EXPECT_EQ(browser.got(), expect_next(0, UINT32_MAX));
}

INSTANTIATE_TEST_SUITE_P(Seeds, DealingAgainstAModel, testing::Range<uint64_t>(1, 21));

}  // namespace
}  // namespace waybill::unit
