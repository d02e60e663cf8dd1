// What of a query can be told from a placing alone, or from the outline of many. Any thread.
#pragma once

#include "trace/reading.hpp"

namespace waybill::trace {

class Sieve {
 public:
  // With a `queue_id`, only placings in that queue pass.
  Sieve(const Query& query, std::optional<uint64_t> queue_id);

  // What to look up in the index. If there is nothing, chunks must be scanned.
  const Hashes& hashes() const { return hashes_; }
  bool names_a_queue() const { return queue_id_ || query_.recipient; }

  // Whether a placing passes because an adapter later tried it in vain.
  bool seeks_setbacks() const { return query_.state == State::retrying; }
  // The id that is asked for, which may be a part's.
  Bytes id() const { return query_.id ? Bytes(*query_.id).substr(0, longest_text) : Bytes(); }

  // Empty unless one is asked for, and the index is of no better use.
  Bytes source() const { return query_.source && hashes_.empty() ? Bytes(*query_.source) : ""; }

  // The state that is asked for, if a journey is found by the id under which it is in that state
  // now, and not by its first placing. A key may be that of any placing, so it rules this out.
  std::optional<State> present_state() const;

  bool may_pass(const Summary& summary) const;
  // By the segment's traits. `has_setbacks` says that it has some which are still to be noted.
  bool may_pass(Reading& reading, uint32_t segment, bool has_setbacks) const;
  bool may_pass(const Coverage& coverage) const;
  bool passes(const QueueName& queue) const;
  // The ids of the entry's placings that pass, whatever the query's `after`.
  Span passing(const Entry& entry, const Reading& reading) const;
  // The same, whatever its `state` too.
  Span passing_in_any_state(const Entry& entry, const Reading& reading) const;
  // For a move that passes: whether the placing before it is sure to have passed as well.
  bool passed_before(const Entry& entry, const Reading& reading) const;

 private:
  bool has_keys(const Entry& entry) const;
  bool has_state(const Entry& entry, const Reading& reading) const;
  bool names_a_part() const;
  static bool was_tried_in_vain(const Span& ids, const Reading& reading);

  const Query& query_;
  const std::optional<uint64_t> queue_id_;
  Hashes hashes_;
  Span arrivals_;
};

}  // namespace waybill::trace
