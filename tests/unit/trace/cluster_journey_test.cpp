// Journeys whose pieces are in the stores of several journals.
#include "store_rig.hpp"
#include "trace/gathering.hpp"
#include "trace/transcript.hpp"

namespace waybill::trace {
namespace {

using Copy = StoreRig::Copy;

constexpr std::array<Bytes, 3> queue_of{"a", "b", "c"};

class ClusterJourney : public testing::Test {
 protected:
  ClusterJourney() {
    for (uint64_t number = 0; StoreRig & journal : journals) {
      journal.next_id = number++ << 46;
      journal.start();
    }
  }

  // A front has taken it, and keeps no events.
  Copy publish(const std::string& id, Duration after = 1ms) {
    pass(after);
    const MessageId origin{next_at_front++};
    return {origin, origin, id, journals[0].clock.now(), true};
  }

  Copy bring(const Copy& copy, size_t journal, Passage passage = {}) {
    return journals.at(journal).receive(copy, {.queues = {queue_of.at(journal)}}, passage);
  }

  void pass(Duration time) {
    for (StoreRig& journal : journals) {
      journal.turn(time);
    }
  }

  Gathered search(const Query& query, Marks from = Marks(3, first_mark)) {
    std::deque<std::function<void()>> later;
    const auto ask = [&](size_t journal, const Query& asked, const auto& done) {
      later.emplace_back([&, journal, transcript = transcript_of(asked), done] {
        Query received = read_query(transcript).value();
        received.viewer = query.viewer;
        done(journal == away ? std::nullopt
                             : read_answer(transcript_of(journals.at(journal).search(received))));
      });
    };
    std::optional<Gathered> found;
    gather(query, std::move(from), journals[0].clock, ask,
           [&](Gathered gathered) { found = std::move(gathered); });
    for (; !later.empty(); later.pop_front()) {
      later.front()();
    }
    return found.value();
  }

  Journey find(Query query) {
    query.with_steps = true;
    return search(query).answer.journeys.at(0);
  }

  Ids ids_of(const Query& query) {
    Ids ids;
    for (Marks from(3, first_mark); from != Marks(3);) {
      const Gathered page = search(query, from);
      EXPECT_LE(page.answer.journeys.size(), query.limit);
      std::ranges::transform(page.answer.journeys, std::back_inserter(ids), &Journey::id);
      from = page.next;
    }
    return ids;
  }

  std::array<StoreRig, 3> journals;
  uint64_t next_at_front = uint64_t{1} << 52;
  std::optional<size_t> away;
};

TEST_F(ClusterJourney, IsJoinedFromThePiecesOfAllJournals) {
  const Copy sent = publish("m");
  journals[1].deliver(bring(sent, 1), "b");
  const Copy at_c = bring(sent, 2, {.node = "hub-1/10.0.0.1:25672"});
  pass(1ms);
  const Copy dead = journals[2].move(
      at_c, "c", {.kind = EventKind::dead_lettered, .to = {"a"}, .reason = Reason::rejected});
  journals[2].tell(EventKind::distributed, dead, "a");
  EXPECT_EQ(find({.id = "m"}).state, State::in_flight);

  pass(1ms);
  const Copy at_a = bring(dead, 0, {.is_first = false});
  for (const Query& query :
       {Query{.id = "m"}, Query{.sequence = sent.origin}, Query{.sequence = at_a.id},
        Query{.source = "shop", .recipient = "a"}, Query{.state = State::waiting}}) {
    const Journey journey = find(query);
    EXPECT_EQ(journey.sequence, sent.origin);
    EXPECT_EQ(journey.source, "shop");
    EXPECT_EQ(journey.state, State::waiting);
    EXPECT_EQ(journey.recipients.size(), 3);
    EXPECT_EQ(texts_of(journey), (Texts{text::arrived, text::left, text::acknowledged,
                                        text::distributed, text::dead_lettered}));
    EXPECT_EQ(journey.steps.at(3).node, "hub-1/10.0.0.1:25672");
  }
  EXPECT_EQ(ids_of({.state = State::delivered}), Ids{});
  EXPECT_EQ(ids_of({.recipient = "b", .state = State::delivered}), Ids{"m"});
}

TEST_F(ClusterJourney, ShowsItsSenderEverythingAndOthersTheirQueues) {
  const Copy sent = publish("m");
  const Copy dead = journals[1].move(bring(sent, 1), "b", {EventKind::dead_lettered, {"c"}});
  journals[1].tell(EventKind::distributed, dead, "c");
  bring(dead, 2, {.is_first = false});
  const auto recipients_for = [&](const std::string& user, const std::string& readable) {
    const Viewer viewer{user, {{"/", Pattern::compile(readable).value()}}};
    const Answer answer = search({.id = "m", .viewer = viewer}).answer;
    return answer.journeys.empty() ? 0 : answer.journeys.front().recipients.size();
  };
  EXPECT_EQ(recipients_for("shop", "^none$"), 2);
  EXPECT_EQ(recipients_for("erp", "^c$"), 1);
  EXPECT_EQ(recipients_for("erp", "^none$"), 0);
}

TEST_F(ClusterJourney, PagesHaveEachJourneyOnceAndTheNewestFirst) {
  Ids all;
  for (unsigned number = 0; number < 90; ++number) {
    const Copy sent = publish(std::to_string(number));
    all.insert(all.begin(), sent.key);
    for (size_t journal = 0; journal < 3; ++journal) {
      if (((number * 5 % 7 + 1) >> journal & 1) != 0) {
        bring(sent, journal);
      }
    }
  }
  for (const size_t limit : {1, 7, 90, 500}) {
    EXPECT_EQ(ids_of({.limit = limit}), all);
  }
}

TEST_F(ClusterJourney, RunsOfLikeMessagesKeepTheirOwnOrigins) {
  std::vector<Copy> copies;
  for (int number = 0; number < 600; ++number) {
    next_at_front += number == 400 ? 5 : 0;
    copies.push_back(bring(publish("", 0ms), 1));
  }
  journals[1].deliver(copies[300], "b");
  for (const size_t number : {0, 299, 300, 301, 400, 599}) {
    const Journey journey = find({.sequence = copies[number].origin});
    EXPECT_EQ(journey.recipients.at(0).id, copies[number].id);
    EXPECT_EQ(journey.state, number == 300 ? State::delivered : State::waiting);
  }
  EXPECT_EQ(ids_of({.limit = 250}).size(), 600);
}

TEST_F(ClusterJourney, GoesOnWithoutAJournalThatIsAway) {
  const Copy sent = publish("both");
  bring(sent, 0);
  bring(sent, 1);
  bring(publish("hidden"), 0);
  away = 0;
  EXPECT_EQ(ids_of({}), Ids{"both"});
  EXPECT_EQ(search({}).silent, std::set<size_t>{0});
}

TEST_F(ClusterJourney, TellsOfAHandoverAndOutlivesIt) {
  bring(publish("m"), 1);
  const Passage passage{.node = "hub-2/10.0.0.2:25672"};
  journals[1].store->record({.kind = EventKind::scaled_down,
                             .lasting = true,
                             .queue = journals[1].queue("b"),
                             .passage = &passage});
  journals[1].stop();
  journals[1].start(true);
  const Journey journey = find({.id = "m"});
  EXPECT_EQ(texts_of(journey), (Texts{text::arrived, text::scaled_down}));
  EXPECT_EQ(journey.steps.back().node, passage.node);
  EXPECT_EQ(journey.state, State::waiting);
}

}  // namespace
}  // namespace waybill::trace
