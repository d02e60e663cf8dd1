// Group commit: a worker writes and syncs one batch while the next one fills. A batch survives a
// crash whole or not at all. The engine's thread only.
#pragma once

#include <deque>

#include "storage/changes.hpp"
#include "storage/environment.hpp"
#include "storage/rider.hpp"
#include "storage/segment_writer.hpp"

namespace waybill::storage {

class Journal {
 public:
  // What is done during its life goes into one batch. Groups nest.
  class Group {
   public:
    explicit Group(Journal& journal) : journal_(journal) { ++journal_.group_depth_; }
    Group(const Group&) = delete;
    ~Group() { --journal_.group_depth_; }

   private:
    Journal& journal_;
  };

  Journal(const Environment& environment, const Limits& limits, Salt salt, Log& log);

  // Goes on in a new segment, so that nothing beyond a torn tail can ever be read as ours.
  void resume(Position end, Position checkpoint, SegmentId fresh);

  Log::Slot append(RecordType type, size_t payload_size) {
    has_records_ = true;
    return log_.append(type, payload_size);
  }
  Extent append(RecordType type, Bytes payload);

  void remove(const Removals::Removal& removal) {
    has_records_ = true;
    removals_.add(removal);
    ++changes_;
    if (removals_.bytes().size() >= max_removals_size) [[unlikely]] {
      append_removals();
    }
  }

  void define(Catalog::Change change) { definitions_.push_back(std::move(change)); }

  void carry(Rider::Seat seat, Rider& rider) { riders_.at(std::to_underlying(seat)) = &rider; }
  // A rider has a change that should not wait for other records.
  void note_rider() { has_records_ = true; }
  // During recovery.
  void restore_rider(Bytes payload);

  // Appends the state of all queues. Once that is published, older unused segments go.
  void append_checkpoint(Bytes state);

  // Has everything so far synced without delay.
  Ticket demand_sync() {
    if (!has_records_ && definitions_.empty() && !is_wanted_) {
      return Ticket{open_batch_ - 1};
    }
    urgent_ = true;
    return Ticket{open_batch_};
  }
  // The open batch's, even if that stays empty. It then costs no write.
  Ticket demand_batch() {
    is_wanted_ = true;
    return demand_sync();
  }
  bool is_synced(Ticket ticket) const { return std::to_underlying(ticket) <= synced_batch_; }

  // Hands the open batch to the worker, if it is due and the worker is free.
  void flush();
  // At start-up, when this thread may block. A full disk is no failure: consumers can free it.
  Result<> flush_here();

  // Everything is synced, and a later mark says so.
  bool is_at_rest() const {
    return !in_hand_ && !has_records_ && !urgent_ && !lazy_timer_.running();
  }

  void drop_spares();

  void count_changes(size_t count) { changes_ += count; }
  // Additions to queues and removals from them, since the last checkpoint.
  size_t changes() const { return changes_; }

  struct Footprint {
    SegmentId first{};
    SegmentId last{};
    size_t riders_size = 0;
  };
  // Of the last checkpoint that was sealed, with what the riders added to it.
  const Footprint& checkpoint_footprint() const { return checkpoint_footprint_; }

  // The disk does not take the batch in hand. It is offered again and again.
  bool is_stalled() const { return stalled_; }
  // A sync failed. Nothing is synced from then on, and the process must end.
  const std::optional<Error>& failure() const { return failure_; }

 private:
  // Bounds what one damaged record can bring back.
  static constexpr size_t max_removals_size = 16 * kib;

  size_t append_riders(bool everything);
  void append_removals();
  void seal();
  void submit();
  void finish(const Result<>& committed);
  void retire(SegmentId id);

  const Environment& environment_;
  const Limits& limits_;
  Log& log_;
  SegmentWriter writer_;
  Timer lazy_timer_;
  Timer retry_timer_;
  std::array<Rider*, Rider::seat_count> riders_{};
  Buffer ridden_;

  // The open batch.
  uint64_t open_batch_ = 1;
  Removals removals_;
  std::vector<Catalog::Change> definitions_;
  std::optional<Position> checkpoint_;
  std::vector<SegmentId> retired_;
  bool has_records_ = false;
  bool mark_due_ = false;
  bool urgent_ = false;
  bool is_wanted_ = false;
  int group_depth_ = 0;

  std::optional<Batch> in_hand_;  // the worker's, until finish()
  uint64_t synced_batch_ = 0;
  std::deque<SegmentId> spares_;
  size_t changes_ = 0;
  Footprint checkpoint_footprint_;
  bool stalled_ = false;
  bool is_recovering_ = true;  // until the first checkpoint
  std::optional<Error> failure_;
};

}  // namespace waybill::storage
