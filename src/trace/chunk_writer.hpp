// Encodes one stream's events into chunks, and decides where chunks and segments end. The engine's
// thread only.
#pragma once

#include "message/identity.hpp"
#include "trace/backlog.hpp"
#include "trace/store_limits.hpp"

namespace waybill::trace {

class ChunkWriter {
 public:
  // Full chunks go to `backlog`.
  ChunkWriter(Stream stream, const Clock& clock, const StoreLimits& limits, Backlog& backlog);

  // What happens to one copy, short of a move.
  void add_copy_event(const Event& event) {
    begin();
    set_text(slot::user, event.user);
    const uint32_t label = label_of(*event.queue);
    const uint8_t code = code_of(event);
    if (!extend_run(uint64_t{label} << 16 | code, event.id)) {
      start_copy_run(code, label, event.id);
    }
  }
  // `identity` is null if it has none.
  void add_arrival(const Event& event, const Identity* identity);
  void add_move(const Event& event, const Identity* identity, uint8_t half);
  void add_relay(const Event& event);
  void add_duplicates(MessageId id, uint64_t count, Time first);
  // Each at its own time.
  void add_tries(const Tries& tries, const TracedQueue& queue);
  void add_sweep(const Event& event);
  void add_start(const Event& event);
  void add_gap(uint64_t below);

  // Whether this run has put anything in the queue, or said anything of it.
  bool knows(const TracedQueue& queue) const { return queue.notes[note_] != 0; }
  // Above every id that has been placed.
  uint64_t placed_below() const { return placed_below_; }

  // Of the open chunk, or else the next one.
  Place place() const { return place_; }
  Bytes open_bytes() const { return out_.view(); }
  // What has been written so far will not change.
  void freeze() { run_room_ = 0; }
  void end_chunk();
  void end_segment();
  std::optional<Time> segment_began() const { return segment_began_; }
  // Before the first event.
  void come_after(uint32_t segment) { place_.segment = std::max(place_.segment, segment + 1); }

 private:
  static uint8_t code_of(const Event& event) {
    static constexpr auto positions = [] {
      std::array<uint8_t, 256> table{};
      for (size_t position = 0; position < stored_kinds.size(); ++position) {
        table[std::to_underlying(stored_kinds[position])] = position;
      }
      return table;
    }();
    return positions[std::to_underlying(event.kind)] | std::to_underlying(event.reason) << op_bits |
           static_cast<unsigned>(event.settled) << 7;
  }

  void begin() {
    if (out_.size() >= full_at_ || clock_.now() != time_) [[unlikely]] {
      catch_up();
    }
  }

  void set_text(uint8_t which, Bytes text) {
    if (!same_bytes(texts_[which], text)) [[unlikely]] {
      write_text(which, text);
    }
  }

  // A queue's note is the segment that last gave it a label, and that label.
  uint32_t label_of(const TracedQueue& queue) {
    if (queue.notes[note_] >> 32 != place_.segment) [[unlikely]] {
      give_label(queue);
    }
    return static_cast<uint32_t>(queue.notes[note_]);
  }

  bool extend_run(uint64_t kind, MessageId id) {
    if (kind != run_kind_ || std::to_underlying(id) != next_id_ || run_room_ == 0) {
      return false;
    }
    ++next_id_;
    *run_count_ = static_cast<char>(longest_run - --run_room_);
    return true;
  }

  void add_passage(const Event& event, const Identity* identity);
  void catch_up();
  void set_time(Time time);
  void write_text(uint8_t which, Bytes text);
  void give_label(const TracedQueue& queue);
  void set_route(const Event& event);
  void set_targets(std::span<const TracedQueue* const> queues);
  void start_copy_run(uint8_t code, uint32_t label, MessageId id);
  char* start_op(uint8_t code, size_t room);
  char* put_label(char* to, uint32_t label);
  char* put_id(char* to, MessageId id);
  char* put_time(char* to, Time time) const;
  char* put_placing(char* to, uint8_t flags, const Event& event, const Identity* identity);
  uint8_t flags_of(const Event& event, const Identity* identity) const;

  const size_t note_;
  const Clock& clock_;
  const StoreLimits& limits_;
  Backlog& backlog_;
  Place place_{.segment = 1};
  uint64_t placed_below_ = 0;

  // The open chunk, and what its reader will have in mind at this point.
  Buffer out_;
  size_t full_at_ = 0;  // zero while no segment is open
  Time time_;
  uint64_t next_id_ = 0;
  uint64_t next_origin_ = 0;
  uint32_t label_ = 0;
  uint64_t route_ = 0;
  std::array<std::string, slot::count> texts_;
  std::vector<uint32_t> targets_;

  // The last operation, if more ids can join it.
  uint32_t run_room_ = 0;
  uint64_t run_kind_ = 0;
  Time run_time_;  // of a relay's step, or of the first arrival before a passage
  char* run_count_ = nullptr;

  // The open segment.
  std::optional<Time> segment_began_;
  uint64_t segment_bytes_ = 0;
  size_t keys_ = 0;
  uint32_t labels_ = 0;
  size_t widest_ = 0;  // the most queues of one placing
};

}  // namespace waybill::trace
