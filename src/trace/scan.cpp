#include "trace/scan.hpp"

namespace waybill::trace {
namespace {

bool rules_out(std::optional<Reach>& reach, const Span& ids) {
  return reach && !reach->may_include(ids);
}

}  // namespace

Scan::Scan(ByStream<Reading>& readings, const Sieve& sieve, uint64_t below, bool every)
    : readings_(readings), sieve_(sieve), below_(below), every_(every) {
  cursors_.lasting.unread_below = cursors_.transient.unread_below = below;
  if (!sieve.source().empty()) {
    of_source_.emplace(readings, Trait::source, sieve.source());
  }
  const auto state = sieve.present_state();
  if (state == State::waiting || state == State::in_flight) {
    endings_.emplace();
  } else if (state == State::delivered) {
    of_final_state_.emplace(readings, Trait::delivered);
  } else if (state) {
    of_final_state_.emplace(readings, state == State::expired ? Trait::expired : Trait::dropped);
  }
}

std::optional<Scan::Hit> Scan::step() {
  const Stream stream =
      cursors_.lasting.below() >= cursors_.transient.below() ? Stream::lasting : Stream::transient;
  Cursor& cursor = cursors_[stream];
  if (!cursor.setbacks.empty()) {
    readings_[stream].note_setbacks({cursor.segment, cursor.setbacks.back()});
    cursor.setbacks.pop_back();
    return std::nullopt;
  }
  if (cursor.runs.empty()) {
    cursor.chunks.empty() ? enter_next_segment(cursor, readings_[stream])
                          : read_next_chunk(cursor, readings_[stream]);
    return std::nullopt;
  }
  Run& run = cursor.runs.back();
  const Hit hit{run.ids.last, run.origin + (run.ids.last - run.ids.first), run.copies};
  if (run.ids.last-- == run.ids.first) {
    cursor.runs.pop_back();
  }
  last_given_ = hit.placed;
  return hit;
}

void Scan::enter_next_segment(Cursor& cursor, Reading& reading) {
  const auto segment = reading.segment_before(cursor.segment);
  if (!segment) {
    cursor.unread_below = 0;
    return;
  }
  cursor.unread_below = std::min(cursor.unread_below, cursor.segment_from);
  cursor.segment = *segment;
  const Summary summary = reading.summary(*segment);
  cursor.segment_from = summary.placed.ids.first;
  if (sieve_.seeks_setbacks() && summary.ids.first < below_) {
    cursor.setbacks = reading.chunks_with(*segment, {setback_hash});
  }
  if (!sieve_.may_pass(summary)) {
    return;
  }
  if (!sieve_.hashes().empty()) {
    cursor.chunks = reading.chunks_with(*segment, sieve_.hashes());
    return;
  }
  if (rules_out(of_source_, summary.ids) || rules_out(of_final_state_, summary.placed.ids) ||
      !sieve_.may_pass(reading, *segment, !cursor.setbacks.empty())) {
    return;
  }
  if (!sieve_.names_a_queue() ||
      reading.has_queue(*segment, [&](const auto& queue) { return sieve_.passes(queue); })) {
    cursor.chunks =
        reading.chunks_where(*segment, [&](const auto& placed) { return sieve_.may_pass(placed); });
  }
}

void Scan::read_next_chunk(Cursor& cursor, Reading& reading) {
  if (!cursor.kept_from) {
    cursor.kept_from = every_ ? UINT64_MAX : reading.kept_from();
  }
  const Bytes chunk = reading.read({cursor.segment, cursor.chunks.back()});
  cursor.chunks.pop_back();
  ChunkReader reader(chunk);
  while (const Entry* entry = reader.next()) {
    if (endings_) {
      endings_->note(*entry, reading);
    }
    if (!entry->is_placed_here()) {
      continue;
    }
    cursor.unread_below = std::min(cursor.unread_below, entry->placed);
    // A move does not name the source, but its first id tells in which segment that is.
    if (entry->type == Entry::Type::move && rules_out(of_source_, {entry->origin, entry->origin})) {
      continue;
    }
    Span ids = sieve_.passing(*entry, reading);
    ids.last = std::min(ids.last, below_ - 1);
    if (!ids.empty() && (entry->id < *cursor.kept_from || !sieve_.passed_before(*entry, reading))) {
      add_runs(cursor, *entry, ids, reading);
    }
  }
  add_unended(cursor);
  std::ranges::sort(cursor.runs, {}, [](const Run& run) { return run.ids.first; });
}

void Scan::add_runs(Cursor& cursor, const Entry& entry, const Span& ids, const Reading& reading) {
  const Run run{ids, entry.origin + (ids.first - entry.placed),
                std::max<size_t>(entry.targets.size(), 1)};
  if (!endings_) {
    if (!rules_out(of_final_state_, ids)) {
      cursor.runs.push_back(run);
    }
    return;
  }
  for (const uint32_t label : entry.targets) {
    if (const QueueName* queue = reading.queue(label); queue != nullptr && sieve_.passes(*queue)) {
      maybe_ended_.push_back({run, queue->id});
    }
  }
}

// The copies of one placing lie side by side.
void Scan::add_unended(Cursor& cursor) {
  for (auto first = maybe_ended_.begin(); first != maybe_ended_.end();) {
    const Run& run = first->run;
    const auto last = std::find_if(first, maybe_ended_.end(), [&](const Copies& other) {
      return other.run.ids.first != run.ids.first;
    });
    for (uint64_t id = run.ids.first; id <= run.ids.last; ++id) {
      const auto has_ended = [&](const Copies& one) { return endings_->has(id, one.queue_id); };
      if (!std::all_of(first, last, has_ended)) {
        cursor.runs.push_back({{id, id}, run.origin + (id - run.ids.first), run.copies});
      }
    }
    first = last;
  }
  maybe_ended_.clear();
}

}  // namespace waybill::trace
