// A search of all the journals of a cluster, each of which has the pieces of journeys that concern
// its queues. Each names its newest candidates, all are then asked for their pieces of those, and
// the pieces are joined. One thread.
#pragma once

#include <set>

#include "trace/journey.hpp"

namespace waybill::trace {

// For each journal, the `after` of its next search. Zero once it has no more.
using Marks = std::vector<MessageId>;
inline constexpr MessageId first_mark{INT64_MAX};

// It calls `done` later, with nothing if that journal does not answer.
using JournalSearch = std::function<void(size_t journal, const Query& query,
                                         std::function<void(std::optional<Answer>)> done)>;

struct Gathered {
  Answer answer;  // without a `next`
  Marks next;
  std::set<size_t> silent;  // journals whose pieces are missing
};

// No two pages have the same journey. Unless the query is patient, a page may be short.
void gather(Query query, Marks from, const Clock& clock, JournalSearch search,
            std::function<void(Gathered)> done);

}  // namespace waybill::trace
