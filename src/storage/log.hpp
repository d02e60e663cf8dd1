// A sequence of records in segments, with its recent part in memory. A message is copied into a
// block once and delivered from there, so it needs no allocation of its own. The log counts what
// refers to each block and segment, and does no I/O. The engine's thread only.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "base/clock.hpp"
#include "storage/format.hpp"
#include "storage/limits.hpp"

namespace waybill::storage {

struct Segment {
  int64_t live = 0;      // the weight of all that refers to it
  uint64_t on_disk = 0;  // bytes
  bool retired = false;  // goes when the checkpoint that does without it is published

  // Relocation's notes.
  int64_t live_when_seen = 0;
  int64_t live_when_tried = 0;
  Duration patience{};
  Duration retry_at{};
};

class Log {
 public:
  struct Slot {
    Extent extent;
    char* payload;
  };

  // Whole records, lent to a worker until written() or not_written().
  struct Piece {
    Position position;
    std::span<char> bytes;
  };

  explicit Log(const Limits& limits) : limits_(limits) {}

  // Appends go to this segment from now on.
  void start_segment(SegmentId id);

  Slot append(RecordType type, size_t payload_size) {
    const auto size = static_cast<uint32_t>(record_header_size + payload_size);
    if (size > room_) [[unlikely]] {
      open_block(size);
    }
    Block& block = *blocks_.back();
    const Slot slot{{end_, size}, start_record(block.data.get() + block.size, type, size)};
    block.size += size;
    room_ -= size;
    end_ = end_ + size;
    unwritten_ += size;
    return slot;
  }

  // The record, if it is in memory. It stays there until its last release() or an evict().
  const char* find(Position position) {
    const Block* block = block_at(position);
    return block != nullptr ? block->data.get() + offset_of(position) - offset_of(block->start)
                            : nullptr;
  }

  void retain(Position position, int64_t weight, int64_t count = 1) {
    if (Block* block = block_at(position)) [[likely]] {
      block->references += count;
      block->segment->live += weight * count;
    } else {
      add_live(segment_of(position), weight * count);
    }
  }

  void release(Position position, int64_t weight) {
    Block* block = block_at(position);
    if (block == nullptr) [[unlikely]] {
      add_live(segment_of(position), -weight);
      return;
    }
    block->segment->live -= weight;
    if (--block->references == 0) [[unlikely]] {
      may_have_dead_ = true;
      drop_if_unused(*block);
    }
  }

  // For references that are known by their segment only. Blocks then stay until evicted.
  void add_live(SegmentId id, int64_t weight);

  // The oldest records that no worker has had, until they pass `bytes`.
  std::vector<Piece> lend(size_t bytes);
  void written(std::span<const Piece> pieces);
  void not_written(std::span<const Piece> pieces);

  // Frees the oldest block that is on disk. False if there is none.
  bool evict();

  // Segments before `bound` that nothing refers to, each named once.
  std::vector<SegmentId> retire_dead(SegmentId bound);
  bool may_have_dead() const { return may_have_dead_; }
  // No piece of it may be lent. Returns its size on disk.
  uint64_t forget(SegmentId id);

  std::map<SegmentId, Segment>& segments() { return segments_; }
  Position end() const { return end_; }
  size_t memory() const { return memory_; }
  size_t unwritten() const { return unwritten_; }
  uint64_t total_written() const { return total_written_; }

 private:
  struct Block {
    Position start;
    Segment* segment;
    std::unique_ptr<char[]> data;
    uint32_t capacity;
    uint32_t size = 0;
    uint32_t lent = 0;
    uint32_t written = 0;
    int64_t references = 0;

    bool holds(Position position) const {
      return std::to_underlying(position) - std::to_underlying(start) < size;
    }
  };

  Block* block_at(Position position) {
    return recent_ != nullptr && recent_->holds(position) ? recent_ : search(position);
  }

  Block* search(Position position);
  void open_block(uint32_t record_size);
  void close_block();
  bool is_open(const Block& block) const { return room_ > 0 && &block == blocks_.back().get(); }
  void drop_if_unused(Block& block);
  void drop(Block& block);

  const Limits& limits_;
  std::map<SegmentId, Segment> segments_;
  std::vector<std::unique_ptr<Block>> blocks_;  // in order of position
  Block* recent_ = nullptr;
  Position end_{};
  uint32_t room_ = 0;  // in the last block
  size_t memory_ = 0;
  size_t unwritten_ = 0;
  uint64_t total_written_ = 0;
  bool may_have_dead_ = false;
};

// The journal is written and synced. The spill holds what need not survive a restart: it reaches
// the disk only when memory is short, and most of it never does.
struct Logs {
  explicit Logs(const Limits& limits) : journal(limits), spill(limits) {}

  template <typename Place>
  Log& of(Place place) {
    return in_journal(place) ? journal : spill;
  }

  Log journal;
  Log spill;
};

}  // namespace waybill::storage
