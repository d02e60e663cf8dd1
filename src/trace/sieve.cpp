#include "trace/sieve.hpp"

#include "trace/traits.hpp"

namespace waybill::trace {
namespace {

bool is_equal(const std::optional<std::string>& wanted, Bytes stored) {
  return !wanted || (!stored.empty() && Bytes(*wanted).substr(0, longest_text) == stored);
}

uint64_t bound_of(Time time) {
  return milliseconds_of(std::max(time, Time()));
}

}  // namespace

Sieve::Sieve(const Query& query, std::optional<uint64_t> queue_id)
    : query_(query),
      queue_id_(queue_id),
      arrivals_{bound_of(query.since.value_or(Time())),
                bound_of(query.until.value_or(Time::max()))} {
  if (query.sequence) {
    hashes_.insert(hash_of_id(std::to_underlying(*query.sequence)));
    return;
  }
  for (const auto* wanted : {&query.id, &query.correlation_id, &query.object_id}) {
    if (*wanted && hashes_.empty()) {
      hashes_.insert(hash_of_key(Bytes(**wanted).substr(0, longest_text)));
    }
  }
}

std::optional<State> Sieve::present_state() const {
  return names_a_part() || !hashes_.empty() || query_.data_type ? std::nullopt : query_.state;
}

bool Sieve::may_pass(const Summary& summary) const {
  if (query_.sequence) {
    const auto sequence = std::to_underlying(*query_.sequence);
    return summary.ids.overlaps({sequence, sequence}) && may_pass(summary.placed);
  }
  return (hashes_.empty() || summary.has_keys != 0) && may_pass(summary.placed);
}

bool Sieve::may_pass(Reading& reading, uint32_t segment, bool has_setbacks) const {
  if (query_.data_type && !may_have(reading, segment, Trait::data_type, *query_.data_type)) {
    return false;
  }
  if (query_.state == State::retrying) {
    return has_setbacks || was_tried_in_vain(reading.summary(segment).placed.ids, reading) ||
           may_have(reading, segment, Trait::retried);
  }
  return query_.state != State::parked || may_have(reading, segment, Trait::parked);
}

bool Sieve::may_pass(const Coverage& coverage) const {
  return coverage.arrivals.overlaps(arrivals_) &&
         (!query_.after || coverage.ids.first < std::to_underlying(*query_.after));
}

bool Sieve::passes(const QueueName& queue) const {
  return queue_id_.value_or(queue.id) == queue.id && is_equal(query_.recipient, queue.name) &&
         is_equal(query_.host, queue.host);
}

bool Sieve::has_keys(const Entry& entry) const {
  const auto& keys = entry.keys;
  return (is_equal(query_.id, keys[key::header_id]) || is_equal(query_.id, keys[key::message_id]) ||
          is_equal(query_.id, keys[key::envelope_id])) &&
         is_equal(query_.correlation_id, keys[key::correlation_id]) &&
         is_equal(query_.object_id, keys[key::object_id]) &&
         is_equal(query_.data_type, keys[key::data_type]);
}

bool Sieve::names_a_part() const {
  return query_.state == State::parked || query_.state == State::retrying;
}

bool Sieve::was_tried_in_vain(const Span& ids, const Reading& reading) {
  const auto probe = std::ranges::lower_bound(reading.probes(), ids.first, {}, &Tries::id);
  return (probe != reading.probes().end() && probe->id <= ids.last) ||
         reading.may_have_setback(ids);
}

// Only a placing can bring these two states about, but for the probes, which are all known, and
// the setbacks at adapters, which a scan meets before their placings.
bool Sieve::has_state(const Entry& entry, const Reading& reading) const {
  if (query_.state == State::retrying) {
    return entry.awaits_retry() || was_tried_in_vain(placed_ids(entry), reading);
  }
  if (const auto state = present_state(); state == State::waiting || state == State::in_flight) {
    return entry.part() == Part::waiting || (entry.part() == Part::delayed && entry.retries == 0);
  }
  return query_.state != State::parked || entry.part() == Part::parked;
}

Span Sieve::passing(const Entry& entry, const Reading& reading) const {
  return has_state(entry, reading) ? passing_in_any_state(entry, reading) : Span();
}

Span Sieve::passing_in_any_state(const Entry& entry, const Reading& reading) const {
  if (!entry.is_placed_here() || !has_keys(entry)) {
    return {};
  }
  const uint64_t arrived = milliseconds_of(entry.arrived);
  const Bytes host = entry.texts[slot::host];
  if (!arrivals_.overlaps({arrived, arrived}) || !is_equal(query_.host, host) ||
      (query_.viewer && !query_.viewer->readable.contains(host))) {
    return {};
  }
  // A move does not know the source, which is checked again when the journey is whole.
  if (entry.type == Entry::Type::arrival && (entry.is_first || !query_.needs_sequels()) &&
      !is_equal(query_.source, entry.texts[slot::source]) &&
      !is_equal(query_.source, entry.texts[slot::system])) {
    return {};
  }
  const auto is_named = [&](uint32_t label) {
    const QueueName* queue = reading.queue(label);
    return queue != nullptr && passes(*queue);
  };
  if (names_a_queue() && std::ranges::none_of(entry.targets, is_named)) {
    return {};
  }
  const Span ids = placed_ids(entry);
  if (!query_.sequence) {
    return ids;
  }
  const auto sequence = std::to_underlying(*query_.sequence);
  if (entry.type == Entry::Type::move && entry.origin == sequence) {
    return ids;
  }
  if (const uint64_t offset = sequence - entry.origin; entry.is_passage() && offset < entry.run) {
    return {ids.first + offset, ids.first + offset};
  }
  return ids.overlaps({sequence, sequence}) ? Span{sequence, sequence} : Span();
}

// An edit or a route may have changed its keys, and so may the names of the id headers.
bool Sieve::passed_before(const Entry& entry, const Reading& reading) const {
  if (!entry.leaves_here() || !hashes_.empty() || names_a_part() || present_state() ||
      entry.kind == EventKind::replayed ||
      (entry.kind == EventKind::transformed && query_.data_type)) {
    return false;
  }
  const QueueName* from = reading.queue(entry.label);
  return from != nullptr && passes(*from);
}

}  // namespace waybill::trace
