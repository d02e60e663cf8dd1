// A search passes over segments and placings unread, and must still find what reading all would.
#include "store_rig.hpp"

namespace waybill::trace {
namespace {

using enum EventKind;

constexpr std::array<Bytes, 3> queue_names{"a", "b", "t"};

class Searches : public testing::TestWithParam<uint64_t>, public StoreRig {
 protected:
  Searches() : StoreRig(GetParam()) { start(); }

  // Each kind of event comes in bursts, so that most segments lack it.
  void live_a_while() {
    for (int burst = 0; burst < 40; ++burst) {
      const uint64_t what = chance.below(14);
      for (uint64_t left = chance.between(1, 8); left > 0; --left) {
        what < 5 || held_.empty() ? send_one() : end_one(what);
      }
      if (chance.one_in(30)) {
        sweep(purged, "b");
      }
      sync();
    }
  }

  // Of every page, in order of id.
  Ids found_by(const Query& query) {
    Ids ids = ids_of(query);
    std::ranges::sort(ids);
    return ids;
  }

  static Ids picked_from(const std::vector<Journey>& all, const Query& query) {
    Ids ids;
    for (const Journey& journey : all) {
      const auto fits = [&](const Recipient& one) {
        return query.recipient.value_or(one.queue.name) == one.queue.name &&
               one.state == query.state;
      };
      const bool is_trouble = query.state == State::parked || query.state == State::retrying;
      if (query.source.value_or(journey.source) == journey.source &&
          (query.recipient || is_trouble ? std::ranges::any_of(journey.recipients, fits)
                                         : journey.state == query.state)) {
        ids.push_back(journey.id);
      }
    }
    std::ranges::sort(ids);
    return ids;
  }

 private:
  void send_one() {
    std::vector<Bytes> queues;
    std::ranges::copy_if(queue_names, std::back_inserter(queues),
                         [&](Bytes /*name*/) { return chance.one_in(2); });
    const Copy copy = send(
        {std::to_string(next_id), queues, !chance.one_in(3), chance.one_in(20) ? "rare" : "shop"});
    for (const Bytes name : queues) {
      held_.emplace_back(copy, name, Part::waiting);
    }
  }

  void end_one(uint64_t how) {
    std::swap(chance.pick(held_), held_.back());
    const auto [copy, name, part] = held_.back();
    held_.pop_back();
    const auto move_to = [&](Bytes to, Move move) {
      move.to = {to};
      held_.emplace_back(StoreRig::move(copy, name, move), to, move.part);
    };
    switch (how) {
      case 5:
        return tell(part == Part::waiting ? left : deleted, copy, name);
      case 6:
        return tell(discarded, copy, name, chance.one_in(2) ? Reason::expired : Reason::rejected);
      case 7:
        return move_to(name, {.kind = parked, .part = Part::parked});
      case 8:
        return move_to(name, {.kind = retry_scheduled, .part = Part::delayed, .retries = 1});
      case 9:
        return move_to(chance.pick(queue_names), {.kind = replayed});
      case 10:
        return move_to(
            chance.pick(queue_names),
            {.kind = dead_lettered, .reason = Reason::expired, .lasting = chance.one_in(2)});
      case 11:
        return move_to(chance.pick(queue_names), {.kind = transformed});
      default:
        return deliver(copy, name);
    }
  }

  std::vector<std::tuple<Copy, Bytes, Part>> held_;
};

TEST_P(Searches, ByStateFindEachJourneyInItOnce) {
  live_a_while();
  if (GetParam() % 3 == 0) {
    lose_power();
    start();
  }
  const Answer all = search({.limit = 10'000, .patient = true});
  ASSERT_FALSE(all.next);
  for (const State state : {State::waiting, State::in_flight, State::retrying, State::parked,
                            State::delivered, State::expired, State::dropped}) {
    for (Query query : std::vector<Query>{{}, {.source = "rare"}, {.recipient = "b"}}) {
      query.state = state;
      query.limit = chance.one_in(2) ? 3 : 500;
      EXPECT_EQ(found_by(query), picked_from(all.journeys, query)) << name_of(state);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, Searches, testing::Range<uint64_t>(1, 61));

class QuickSearches : public testing::Test, public StoreRig {
 protected:
  QuickSearches() { start(); }

  size_t slices_for(Query query) {
    bool is_done = false;
    query.patient = true;
    store->search(std::move(query), [&](const Answer& /*answer*/) { is_done = true; });
    size_t slices = 0;
    for (; !is_done; ++slices) {
      workers->step_all();
    }
    return slices;
  }
};

TEST_F(QuickSearches, PassOverSegmentsThatLackWhatIsAskedFor) {
  kill();
  limits.chunks_a_segment = 64;
  start();
  TableWriter headers;
  headers.text(envelope::data_type, "prices");
  send({.id = "old", .user = "erp", .headers = headers.view()});
  for (int number = 0; number < 10'000; ++number) {
    deliver(send({std::to_string(number)}));
    sync();
  }
  const size_t reading_all = slices_for({.host = "other"});
  for (const Query& query : std::vector<Query>{{.data_type = "prices"}, {.source = "erp"}}) {
    EXPECT_EQ(ids_of(query), Ids{"old"});
    EXPECT_LT(slices_for(query), reading_all / 3);
  }
  for (const State state : {State::retrying, State::parked, State::expired}) {
    EXPECT_LT(slices_for({.state = state}), reading_all / 3) << name_of(state);
  }
  EXPECT_LT(slices_for({.state = State::waiting}), reading_all * 3 / 2);
}

}  // namespace
}  // namespace waybill::trace
