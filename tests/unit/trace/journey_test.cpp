#include "store_rig.hpp"

namespace waybill::trace {
namespace {

using enum EventKind;

class Journeys : public testing::Test, public StoreRig {
 protected:
  Journeys() { start(); }
};

TEST_F(Journeys, FollowADeliveryStepByStep) {
  const Time sent_at = clock.now();
  const Copy copy = send({"m"});
  EXPECT_EQ(state_of("m"), "waiting");
  clock.advance(7ms);
  tell(left, copy);
  EXPECT_EQ(state_of("m"), "in-flight");
  tell(acknowledged, copy);

  const Journey journey = find("m").value();
  EXPECT_EQ(journey.state, State::delivered);
  EXPECT_EQ(journey.sequence, copy.id);
  EXPECT_EQ(journey.source, "shop");
  EXPECT_EQ(journey.address, "sales.key");
  EXPECT_EQ(journey.arrived, sent_at);
  EXPECT_TRUE(journey.durable);
  ASSERT_EQ(texts_of(journey), (Texts{text::arrived, text::left, text::acknowledged}));
  EXPECT_EQ(journey.steps[1].time, sent_at + 7ms);
  EXPECT_EQ(journey.steps[1].address, "a");
  EXPECT_EQ(journey.steps[1].user, "erp");
  EXPECT_EQ(state_of("other"), "unknown");
}

TEST_F(Journeys, TellTheMessagesOfARunApart) {
  std::vector<Copy> copies;
  copies.reserve(700);
  while (copies.size() < 700) {
    copies.push_back(send({}));
  }
  for (size_t at = 0; at < 600; ++at) {
    tell(left, copies[at]);
  }
  for (size_t at = 0; at < 300; ++at) {
    tell(acknowledged, copies[at]);
  }
  EXPECT_LT(store->status().bytes, 200);
  for (size_t at = 0; at < copies.size(); ++at) {
    const Journey journey = search({.sequence = copies[at].id}).journeys.at(0);
    ASSERT_EQ(journey.sequence, copies[at].id);
    ASSERT_EQ(name_of(journey.state), at < 300 ? "delivered" : at < 600 ? "in-flight" : "waiting");
  }
}

TEST_F(Journeys, KeepOneRecipientThroughRetriesParkingAndAReplay) {
  Copy copy = send({"m", {"a", "b"}});
  deliver(copy, "b");
  tell(left, copy);
  tell(rejected, copy);
  copy = move(copy, "a", {retry_scheduled, {}, Part::delayed, {}, 1, "rejected"});
  Journey journey = find("m").value();
  EXPECT_EQ(journey.state, State::retrying);
  EXPECT_EQ(journey.recipients.at(0).due, clock.now() + 5s);
  EXPECT_EQ(journey.recipients.at(1).state, State::delivered);
  EXPECT_EQ(journey.steps.back().attempt, 1);

  copy = move(copy, "a", {.kind = came_due, .retries = 1});
  EXPECT_EQ(state_of("m"), "waiting");
  copy = move(copy, "a", {parked, {}, Part::parked, {}, 1, "no such shop"});
  journey = search({.sequence = copy.id}).journeys.at(0);
  EXPECT_EQ(journey.state, State::parked);
  EXPECT_EQ(journey.recipients.at(0).cause, "no such shop");
  EXPECT_EQ(journey.recipients.at(0).attempts, 1);

  move(copy, "a", {.kind = edited, .part = Part::original, .user = "ann"});
  deliver(move(copy, "a", {.kind = replayed, .user = "ann"}));
  journey = find("m").value();
  EXPECT_EQ(journey.state, State::delivered);
  EXPECT_EQ(journey.recipients.size(), 2);
  EXPECT_EQ(texts_of(journey),
            (Texts{text::arrived, text::left, text::acknowledged, text::left, text::rejected,
                   text::retry_scheduled, text::came_due, text::dead_lettered, text::edited,
                   text::replayed, text::left, text::acknowledged}));
}

TEST_F(Journeys, FollowADeadLetterFromEitherStreamToEither) {
  for (const bool from : {false, true}) {
    for (const bool to : {false, true}) {
      const std::string id = fmt::format("{}-{}", from, to);
      const Copy letter =
          move(send({.id = id, .lasting = from}), "a",
               {.kind = dead_lettered, .to = {"b"}, .reason = Reason::expired, .lasting = to});
      EXPECT_EQ(state_of(id), "waiting");
      deliver(letter, "b");
      const Journey journey = find(id).value();
      EXPECT_EQ(journey.state, State::delivered);
      EXPECT_EQ(journey.source, "shop");
      ASSERT_EQ(texts_of(journey),
                (Texts{text::arrived, text::expired, text::left, text::acknowledged}));
      EXPECT_EQ(journey.steps[1].address, "dead.key");
      ASSERT_EQ(journey.recipients.size(), 2);
      EXPECT_EQ(journey.recipients[0].passed_to, Ids{"b"});
    }
  }
  EXPECT_EQ(ids_of({.limit = 1}).size(), 4);
}

TEST_F(Journeys, SayWhyAMessageIsInNoQueue) {
  send({"unroutable", {}});
  tell(refused, send({"refused", {}}));
  tell(discarded, send({"expired"}), "a", Reason::expired);
  tell(discarded, send({"overflowed"}), "a", Reason::overflowed);
  EXPECT_EQ(texts_of(*find("unroutable")), (Texts{text::arrived, text::unroutable}));
  EXPECT_EQ(texts_of(*find("refused")), (Texts{text::arrived, text::refused}));
  EXPECT_EQ(texts_of(*find("overflowed")), (Texts{text::arrived, text::overflowed}));
  EXPECT_EQ(find("expired")->steps.back().address, no_expiry_address);
  EXPECT_EQ(ids_of({.state = State::dropped}), (Ids{"overflowed", "refused", "unroutable"}));
  EXPECT_EQ(ids_of({.state = State::expired}), Ids{"expired"});
}

TEST_F(Journeys, APurgeTakesOnlyWhatWaitsAndADeletionTakesTheRest) {
  send({"waiting"});
  send({.id = "transient", .lasting = false});
  send({.id = "delayed", .part = Part::delayed, .delay = 1h});
  send({"elsewhere", {"b"}});
  const Copy held = send({"held"});
  tell(left, held);
  move(send({"parked"}), "a", {.kind = parked, .part = Part::parked});
  const Copy shed = send({"shed"});
  for (int other = 0; other < 200; ++other) {
    deliver(send({"other", {"b"}}), "b");
  }
  sweep(purged, "a");
  move(shed, "a", {dead_lettered, {"b"}, Part::waiting, Reason::expired});
  tell(requeued, held);
  send({"later"});
  sync();
  EXPECT_EQ(ids_of({.state = State::dropped}), (Ids{"delayed", "transient", "waiting"}));
  EXPECT_EQ(find("waiting")->steps.back().user, "admin");
  EXPECT_EQ(texts_of(*find("shed")), (Texts{text::arrived, text::expired}));

  sweep(queue_deleted, "a");
  EXPECT_EQ(ids_of({.state = State::dropped}),
            (Ids{"later", "parked", "held", "delayed", "transient", "waiting"}));
}

TEST_F(Journeys, ARestartReturnsWhatIsStoredAndLosesTheRest) {
  tell(left, send({"held"}));
  send({.id = "transient", .lasting = false});
  send({"both", {"a", "t"}});
  stop();
  start(true);
  sweep(purged, "t");
  EXPECT_EQ(texts_of(*find("held")), (Texts{text::arrived, text::left, text::requeued}));
  EXPECT_EQ(state_of("held"), "waiting");
  EXPECT_EQ(texts_of(*find("transient")), (Texts{text::arrived, text::lost}));
  EXPECT_FALSE(find("transient")->recipients[0].cause.contains("crash"));
  EXPECT_EQ(texts_of(*find("both")), (Texts{text::arrived, text::lost}));
  EXPECT_EQ(state_of("both"), "waiting");

  send({.id = "crashed", .lasting = false});
  settle();
  settle(1s);
  kill();
  start();
  EXPECT_TRUE(find("crashed")->recipients[0].cause.contains("crash"));
}

TEST_F(Journeys, AQueueThatACrashTookIsAskedAbout) {
  send({"gone"});
  send({"there", {"b"}});
  sync();
  lose_power();
  start();
  const auto exists = [](const QueueName& queue) { return queue.name == "b"; };
  EXPECT_EQ(ids_of({.state = State::dropped, .queue_exists = exists}), Ids{"gone"});
}

TEST_F(Journeys, AStormOfDuplicatesIsOneSmallEntry) {
  const Copy first = send({"first"});
  const Copy second = send({"second"});
  for (int copy = 1; copy <= 30'000; ++copy) {
    tell(duplicate, copy % 3 == 0 ? second : first);
    if (copy % 1000 == 0) {
      settle(400ms);
    }
  }
  const Journey journey = find("first").value();
  ASSERT_EQ(texts_of(journey), (Texts{text::arrived, text::duplicate}));
  EXPECT_EQ(journey.steps[1].count, 20'000);
  EXPECT_LT(store->status().bytes, 1000);
}

TEST_F(Journeys, AVeryLongOneKeepsItsEndsAndItsState) {
  kill();
  limits.steps_at_each_end = 10;
  start();
  Copy copy = send({"m"});
  for (int round = 0; round < 150; ++round) {
    copy = move(copy, round % 2 == 0 ? "a" : "b", {dead_lettered, {round % 2 == 0 ? "b" : "a"}});
    sync();
  }
  deliver(copy);
  const Journey journey = find("m").value();
  EXPECT_EQ(journey.state, State::delivered);
  EXPECT_EQ(journey.recipients.size(), 2);
  ASSERT_EQ(journey.steps.size(), 20);
  EXPECT_EQ(journey.steps_left_out, 133);
  EXPECT_EQ(journey.steps.front().text, text::arrived);
  EXPECT_EQ(journey.steps.back().text, text::acknowledged);
}

TEST_F(Journeys, AreFoundByEachKeyHoweverLong) {
  store->set_id_headers({"RqUID"});
  const std::string long_id(300, 'x');
  TableWriter headers;
  headers.integer("RqUID", 42)
      .text(envelope::message_id, long_id)
      .text(envelope::correlation_id, "c")
      .text(envelope::object_id, "o")
      .text(envelope::data_type, "receipt");
  send({.id = "m", .headers = headers.view()});
  send({"c"});
  sync();
  for (const Query& query : std::vector<Query>{{.id = "42"},
                                               {.id = "m"},
                                               {.id = long_id},
                                               {.correlation_id = "c"},
                                               {.object_id = "o"},
                                               {.data_type = "receipt"}}) {
    EXPECT_EQ(ids_of(query), Ids{"42"});
  }
  EXPECT_EQ(ids_of({.id = "o"}), Ids{});
  EXPECT_EQ(ids_of({.id = ""}), Ids{});
}

TEST_F(Journeys, PagesHaveEachMatchOnce) {
  const Time began = clock.now();
  std::vector<Copy> copies;
  for (int number = 0; number < 300; ++number) {
    copies.push_back(send({std::to_string(number),
                           {number % 2 == 0 ? "a" : "b"},
                           number % 3 == 0,
                           number % 5 == 0 ? "five" : "shop"}));
    settle(100ms);
  }
  for (size_t number = 0; number < copies.size(); number += 4) {
    const Copy retried = move(copies[number], "a", {retry_scheduled, {}, Part::delayed, {}, 1});
    move(retried, "a", {.kind = parked, .part = Part::parked});
    deliver(copies[number + 1], "b");
    settle(100ms);
  }
  const auto those = [](auto is_wanted) {
    Ids ids;
    for (int number = 299; number >= 0; --number) {
      if (is_wanted(number)) {
        ids.push_back(std::to_string(number));
      }
    }
    return ids;
  };
  for (const size_t limit : {1, 7, 500}) {
    EXPECT_EQ(ids_of({.limit = limit}), those([](int) { return true; }));
    EXPECT_EQ(ids_of({.recipient = "a", .limit = limit}), those([](int n) { return n % 2 == 0; }));
    EXPECT_EQ(ids_of({.source = "five", .state = State::parked, .limit = limit}),
              those([](int n) { return n % 20 == 0; }));
    EXPECT_EQ(ids_of({.recipient = "b", .state = State::waiting, .limit = limit}),
              those([](int n) { return n % 4 == 3; }));
    EXPECT_EQ(ids_of({.since = began + 10s, .until = began + 12s, .limit = limit}),
              those([](int n) { return n >= 100 && n <= 120; }));
  }
  EXPECT_EQ(ids_of({.state = State::retrying}), Ids{});
  EXPECT_EQ(ids_of({.host = "other"}), Ids{});
}

TEST_F(Journeys, ASearchThatRunsOutOfTimeSaysWhereToGoOn) {
  kill();
  limits.search_time = 0ms;
  start();
  Ids waiting;
  for (int number = 0; number < 400; ++number) {
    const Copy copy = send({std::to_string(number), {"a"}, number % 2 == 0});
    number % 99 == 0 ? (void)waiting.insert(waiting.begin(), copy.key) : deliver(copy);
  }
  sync();
  const Answer first = search({.state = State::waiting});
  EXPECT_LT(first.journeys.size(), waiting.size());
  EXPECT_TRUE(first.next);
  EXPECT_EQ(ids_of({.state = State::waiting}), waiting);
  EXPECT_EQ(search({.state = State::waiting, .patient = true}).journeys.size(), waiting.size());
}

TEST_F(Journeys, AViewerSeesWhatItSentAndTheQueuesThatItReads) {
  send({"own", {"b"}, true, "ann"});
  send({"hidden", {"b"}});
  deliver(send({"shared", {"a", "b"}}));
  Viewer ann{"ann"};
  EXPECT_EQ(ids_of({.viewer = ann}), Ids{});
  ann.readable["/"] = Pattern::compile("^a$").value();
  EXPECT_EQ(ids_of({.viewer = ann}), (Ids{"shared", "own"}));
  EXPECT_EQ(ids_of({.recipient = "b", .viewer = ann}), Ids{"own"});
  tell(left, {MessageId{next_id - 1}, {}, {}, {}, true}, "b");
  const Journey shared = search({.id = "shared", .with_steps = true, .viewer = ann}).journeys.at(0);
  EXPECT_EQ(shared.state, State::delivered);
  EXPECT_EQ(shared.recipients.size(), 1);
  EXPECT_EQ(texts_of(shared), (Texts{text::arrived, text::left, text::acknowledged}));
}

TEST_F(Journeys, LocateGivesEveryIdOfAMessageInOneQueue) {
  const Copy first = send({"m"});
  send({"m", {"b"}});
  const Copy second = send({.id = "m", .lasting = false});
  const Copy kept = move(first, "a", {.kind = parked, .part = Part::parked});
  const Located located = locate("m", "a");
  EXPECT_EQ(located.ids, (std::vector{first.id, second.id, kept.id}));
  EXPECT_LE(located.complete_from, first.id);
  store->set_id_headers({"RqUID"});
  EXPECT_GT(locate("m", "a").complete_from, kept.id);
}

}  // namespace
}  // namespace waybill::trace
