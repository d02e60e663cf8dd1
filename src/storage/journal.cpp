#include "storage/journal.hpp"

#include "base/log.hpp"

namespace waybill::storage {
namespace {

// How long records that nobody waits for, such as acknowledgements, wait for a batch to join. A
// sync of their own would stand in the way of the next publisher's.
constexpr Duration lazy_delay = 10ms;
constexpr Duration retry_delay = 200ms;

}  // namespace

Journal::Journal(const Environment& environment, const Limits& limits, Salt salt, Log& log)
    : environment_(environment),
      limits_(limits),
      log_(log),
      writer_(environment.disk, environment.catalog, salt, limits),
      // Even with nothing but its mark, the batch tells damage in the one before from a torn tail.
      lazy_timer_(environment.clock, [this] { mark_due_ = urgent_ = true; }),
      retry_timer_(environment.clock, [this] { submit(); }) {}

void Journal::resume(Position end, Position checkpoint, SegmentId fresh) {
  writer_.resume(end, checkpoint);
  log_.start_segment(fresh);
  append(RecordType::restart, 0);
}

Extent Journal::append(RecordType type, Bytes payload) {
  const Log::Slot slot = append(type, payload.size());
  put_bytes(slot.payload, payload);
  return slot.extent;
}

void Journal::append_removals() {
  if (!removals_.empty()) {
    append(RecordType::removals, removals_.bytes());
    removals_.clear();
  }
}

// Returns the size of their records.
size_t Journal::append_riders(bool everything) {
  // What they have been given back so far is old, and a later replay would take it for the newest.
  if (is_recovering_) {
    return 0;
  }
  size_t size = 0;
  for (size_t seat = 0; seat < riders_.size(); ++seat) {
    if (Rider* rider = riders_[seat]) {
      ridden_.clear();
      ridden_.append_value(static_cast<uint8_t>(seat));
      rider->write(ridden_, everything, Ticket{open_batch_});
      if (ridden_.size() > 1) {
        size += append(RecordType::rider, ridden_.view()).size;
      }
    }
  }
  if (ridden_.capacity() > limits_.block_size) {
    ridden_ = {};
  }
  return size;
}

void Journal::restore_rider(Bytes payload) {
  if (Rider* rider = riders_.at(load<uint8_t>(payload.data()))) {
    rider->restore(payload.substr(1));
  }
}

void Journal::append_checkpoint(Bytes state) {
  ensure(group_depth_ == 0);
  append_removals();
  checkpoint_ = append(RecordType::checkpoint, state).position;
  append(RecordType::checkpoint, state);  // for when the first is damaged
  const auto dead = log_.retire_dead(segment_of(*checkpoint_));
  retired_.insert(retired_.end(), dead.begin(), dead.end());
  changes_ = 0;
  is_recovering_ = false;
  urgent_ = true;
}

void Journal::flush() {
  if (in_hand_ || group_depth_ > 0) {
    return;
  }
  if (urgent_ || !definitions_.empty() || log_.unwritten() >= limits_.block_size) {
    seal();
    const Batch& batch = in_hand_.value();
    batch.pieces.empty() && batch.definitions.empty() ? finish({}) : submit();
  } else if (has_records_) {
    lazy_timer_.start_within(lazy_delay);
  }
}

Result<> Journal::flush_here() {
  if (in_hand_) {
    return {};
  }
  seal();
  Result<> committed = writer_.commit(in_hand_.value());
  if (!committed && committed.error().code != Errc::no_space) {
    return committed;
  }
  finish(committed);
  return {};
}

void Journal::seal() {
  Batch& batch = in_hand_.emplace(Batch{.definitions = std::exchange(definitions_, {}),
                                        .checkpoint = std::exchange(checkpoint_, {}),
                                        .retired = std::exchange(retired_, {})});
  size_t riders_size = 0;
  if (has_records_) {
    append_removals();
    riders_size = append_riders(batch.checkpoint.has_value());
    append(RecordType::commit, 0);
  }
  if (has_records_ || mark_due_) {
    batch.pieces = log_.lend(SIZE_MAX);
    log_.append(RecordType::mark, 0);
    if (has_records_) {
      lazy_timer_.start(lazy_delay);
    }
  }
  if (batch.checkpoint) {
    checkpoint_footprint_ = {segment_of(*batch.checkpoint), segment_of(log_.end()), riders_size};
  }
  for (const Log::Piece& piece : batch.pieces) {
    if (offset_of(piece.position) == FileHeader::size && !spares_.empty()) {
      batch.recycled[segment_of(piece.position)] = spares_.front();
      spares_.pop_front();
    }
  }
  has_records_ = mark_due_ = urgent_ = is_wanted_ = false;
  ++open_batch_;
}

void Journal::submit() {
  environment_.workers.run(
      Worker::commit, [this, &batch = in_hand_.value()] { return writer_.commit(batch); },
      [this](const Result<>& committed) { finish(committed); });
}

void Journal::finish(const Result<>& committed) {
  if (!committed) {
    if (committed.error().code == Errc::sync_failed) {
      failure_ = committed.error();
      return;
    }
    if (!std::exchange(stalled_, true)) {
      log_error("{}; publishers are held until it works", committed.error().text);
    }
    drop_spares();
    retry_timer_.start(retry_delay);
    return;
  }
  if (std::exchange(stalled_, false)) {
    log_info("the journal can be written again");
  }
  log_.written(in_hand_.value().pieces);
  for (const SegmentId id : in_hand_.value().retired) {
    retire(id);
  }
  in_hand_.reset();
  ++synced_batch_;
}

void Journal::retire(SegmentId id) {
  const uint64_t size = log_.forget(id);
  if (size < limits_.segment_size / 2 || size > 2 * limits_.segment_size) {
    remove_later(environment_, segment_name(id));
    return;
  }
  spares_.push_back(id);
  if (spares_.size() > limits_.spare_segments) {
    remove_later(environment_, segment_name(spares_.front()));
    spares_.pop_front();
  }
}

void Journal::drop_spares() {
  for (const SegmentId id : std::exchange(spares_, {})) {
    remove_later(environment_, segment_name(id));
  }
}

}  // namespace waybill::storage
