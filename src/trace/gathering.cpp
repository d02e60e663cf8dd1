#include "trace/gathering.hpp"

#include <algorithm>
#include <map>

#include "trace/vocabulary.hpp"

namespace waybill::trace {
namespace {

// After this, no further round is begun to fill a page.
constexpr Duration gathering_patience = 1s;

// Each piece keeps its own order, whatever the clocks of nodes and adapters say.
std::vector<Step> join_steps(std::vector<Journey>& pieces) {
  std::multimap<Time, Step> ordered;
  std::set<Bytes> told;
  for (Journey& piece : pieces) {
    Time latest = Time::min();
    for (Step& step : piece.steps) {
      latest = std::max(latest, step.time);
      const bool is_in_each = step.text == text::arrived || step.text == text::delayed;
      if (!is_in_each || told.insert(step.text).second) {
        ordered.emplace(latest, std::move(step));
      }
    }
  }
  std::vector<Step> steps;
  for (auto& [time, step] : ordered) {
    steps.push_back(std::move(step));
  }
  return steps;
}

// A copy that has been sent to a journal which has not heard of it is on its way.
std::vector<Recipient> join_recipients(std::vector<Journey>& pieces) {
  std::vector<Recipient> all;
  for (Journey& piece : pieces) {
    std::ranges::move(piece.recipients, std::back_inserter(all));
  }
  std::set<uint64_t> reached;
  for (const Recipient& recipient : all) {
    if (!recipient.is_elsewhere) {
      reached.insert(recipient.queue.id);
    }
  }
  std::erase_if(all, [&](const Recipient& recipient) {
    return recipient.is_elsewhere && reached.contains(recipient.queue.id);
  });
  for (Recipient& recipient : all) {
    recipient.is_elsewhere = false;
  }
  return all;
}

Journey join(std::vector<Journey> pieces) {
  std::ranges::stable_partition(pieces, &Journey::has_arrival);
  std::vector<Step> steps = join_steps(pieces);
  std::vector<Recipient> recipients = join_recipients(pieces);
  Journey whole = std::move(pieces.front());
  whole.steps = std::move(steps);
  whole.recipients = std::move(recipients);
  whole.state = overall_state(whole.recipients);
  for (const Journey& piece : std::span(pieces).subspan(1)) {
    whole.steps_left_out += piece.steps_left_out;
    whole.parts_left_out += piece.parts_left_out;
  }
  return whole;
}

class Gathering : public std::enable_shared_from_this<Gathering> {
 public:
  Gathering(Query query, Marks from, const Clock& clock, JournalSearch search,
            std::function<void(Gathered)> done)
      : query_(std::move(query)),
        clock_(clock),
        deadline_(clock.uptime() + gathering_patience),
        search_(std::move(search)),
        done_(std::move(done)),
        gathered_{.next = std::move(from)} {}

  void ask_for_candidates() {
    candidates_.assign(gathered_.next.size(), {});
    Query query = query_;
    query.with_steps = false;
    for (size_t journal = 0; journal < candidates_.size(); ++journal) {
      query.after = gathered_.next[journal];
      if (query.after != MessageId{}) {
        ask(journal, query, candidates_[journal], &Gathering::ask_for_pieces);
      }
    }
    if (awaited_ == 0) {
      finish();
    }
  }

 private:
  struct Found {
    std::vector<Journey> pieces;
    size_t teller = SIZE_MAX;  // the first journal whose piece meets the query
  };

  void ask(size_t journal, const Query& query, Answer& into, void (Gathering::*then)()) {
    ++awaited_;
    search_(journal, query,
            [this, self = shared_from_this(), journal, &into, then](std::optional<Answer> answer) {
              if (answer) {
                gathered_.answer.incomplete |= answer->incomplete;
                into = std::move(*answer);
              } else {
                gathered_.silent.insert(journal);
                gathered_.next[journal] = {};
              }
              if (--awaited_ == 0) {
                (this->*then)();
              }
            });
  }

  void ask_for_pieces() {
    std::set<MessageId> origins;
    for (Answer& answer : candidates_) {
      std::ranges::sort(answer.journeys, {}, &Journey::found_at);
      for (const Journey& candidate : answer.journeys) {
        origins.insert(candidate.sequence);
      }
    }
    Query query = query_;
    query.patient = true;
    query.origins.assign(origins.begin(), origins.end());
    pieces_.assign(candidates_.size(), {});
    for (size_t journal = 0; journal < pieces_.size() && !origins.empty(); ++journal) {
      if (!gathered_.silent.contains(journal)) {
        ask(journal, query, pieces_[journal], &Gathering::end_round);
      }
    }
    if (awaited_ == 0) {
      end_round();
    }
  }

  void end_round() {
    std::map<MessageId, Found> found;
    for (size_t journal = 0; journal < pieces_.size(); ++journal) {
      for (Journey& piece : pieces_[journal].journeys) {
        Found& one = found[piece.sequence];
        one.teller = piece.found_at != MessageId{} ? std::min(one.teller, journal) : one.teller;
        one.pieces.push_back(std::move(piece));
      }
    }
    take_newest(found);
    for (size_t journal = 0; journal < candidates_.size(); ++journal) {
      const Answer& rest = candidates_[journal];
      if (!gathered_.silent.contains(journal)) {
        gathered_.next[journal] = rest.journeys.empty() ? rest.next.value_or(MessageId{})
                                                        : rest.journeys.back().found_at + 1;
      }
    }
    const bool goes_on = !is_full() && (query_.patient || clock_.uptime() < deadline_);
    goes_on ? ask_for_candidates() : finish();
  }

  // It stops where a journal may have newer ones than those that are left.
  void take_newest(std::map<MessageId, Found>& found) {
    Time floor = Time::min();
    for (const Answer& answer : candidates_) {
      floor = answer.journeys.empty() && answer.next ? Time::max() : floor;
    }
    const auto newest_of = [](const Answer& answer) {
      return answer.journeys.empty() ? Time::min() : answer.journeys.back().arrived;
    };
    while (true) {
      const auto answer = std::ranges::max_element(candidates_, {}, newest_of);
      const Time arrived = newest_of(*answer);
      if (answer->journeys.empty() || arrived < floor) {
        return;
      }
      const auto one = found.find(answer->journeys.back().sequence);
      if (one != found.end() &&
          std::cmp_greater_equal(one->second.teller, answer - candidates_.begin())) {
        if (is_full()) {
          return;
        }
        tell(join(std::move(found.extract(one).mapped().pieces)));
      }
      answer->journeys.pop_back();
      floor = answer->journeys.empty() && answer->next ? std::max(floor, arrived) : floor;
    }
  }

  void tell(Journey journey) {
    if (query_.admits(journey) && told_.insert(journey.sequence).second) {
      gathered_.answer.journeys.push_back(std::move(journey));
    }
  }

  bool is_full() const { return gathered_.answer.journeys.size() >= query_.limit; }

  void finish() {
    std::ranges::stable_sort(gathered_.answer.journeys, std::greater(), &Journey::arrived);
    done_(std::move(gathered_));
  }

  const Query query_;
  const Clock& clock_;
  const Duration deadline_;
  const JournalSearch search_;
  const std::function<void(Gathered)> done_;
  Gathered gathered_;
  std::set<MessageId> told_;

  // Of this round, by journal. The newest candidate is the last.
  std::vector<Answer> candidates_;
  std::vector<Answer> pieces_;
  size_t awaited_ = 0;
};

}  // namespace

void gather(Query query, Marks from, const Clock& clock, JournalSearch search,
            std::function<void(Gathered)> done) {
  std::make_shared<Gathering>(std::move(query), std::move(from), clock, std::move(search),
                              std::move(done))
      ->ask_for_candidates();
}

}  // namespace waybill::trace
