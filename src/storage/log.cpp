#include "storage/log.hpp"

#include <algorithm>

namespace waybill::storage {
namespace {

constexpr auto start_of = [](const auto& block) { return block->start; };

}  // namespace

void Log::start_segment(SegmentId id) {
  close_block();
  segments_.try_emplace(id);
  end_ = position_at(id, FileHeader::size);
  may_have_dead_ = true;
}

void Log::open_block(uint32_t record_size) {
  close_block();
  // A record larger than a segment gets one to itself.
  if (offset_of(end_) > FileHeader::size && offset_of(end_) + record_size > limits_.segment_size) {
    start_segment(next(segment_of(end_)));
  }
  const size_t left = limits_.segment_size - offset_of(end_);
  room_ = std::max<size_t>(record_size, std::min(limits_.block_size, left));
  memory_ += room_;
  blocks_.push_back(
      std::make_unique<Block>(Block{end_, &segments_.at(segment_of(end_)),
                                    std::make_unique_for_overwrite<char[]>(room_), room_}));
}

void Log::close_block() {
  room_ = 0;
  if (!blocks_.empty()) {
    drop_if_unused(*blocks_.back());
  }
}

Log::Block* Log::search(Position position) {
  const auto after = std::ranges::upper_bound(blocks_, position, {}, start_of);
  if (after == blocks_.begin() || !after[-1]->holds(position)) {
    return nullptr;
  }
  recent_ = after[-1].get();
  return recent_;
}

void Log::drop_if_unused(Block& block) {
  const bool pending =
      in_journal(block.start) ? block.written < block.size : block.written < block.lent;
  if (block.references == 0 && !pending && !is_open(block)) {
    drop(block);
  }
}

void Log::drop(Block& block) {
  memory_ -= block.capacity;
  unwritten_ -= block.size - block.written;
  recent_ = nullptr;
  blocks_.erase(std::ranges::lower_bound(blocks_, block.start, {}, start_of));
}

void Log::add_live(SegmentId id, int64_t weight) {
  Segment& segment = segments_[id];
  segment.live += weight;
  ensure(segment.live >= 0);
  may_have_dead_ |= segment.live == 0;
}

std::vector<Log::Piece> Log::lend(size_t bytes) {
  std::vector<Piece> pieces;
  size_t total = 0;
  for (const auto& block : blocks_) {
    if (total < bytes && block->lent < block->size) {
      const std::span records(block->data.get() + block->lent, block->size - block->lent);
      pieces.push_back({block->start + block->lent, records});
      block->lent = block->size;
      total += records.size();
    }
  }
  return pieces;
}

void Log::written(std::span<const Piece> pieces) {
  for (const Piece& piece : pieces) {
    Block& block = *block_at(piece.position);
    block.written += piece.bytes.size();
    block.segment->on_disk += piece.bytes.size();
    unwritten_ -= piece.bytes.size();
    total_written_ += piece.bytes.size();
    drop_if_unused(block);
  }
}

void Log::not_written(std::span<const Piece> pieces) {
  for (const Piece& piece : pieces) {
    Block& block = *block_at(piece.position);
    block.lent = block.written;
    drop_if_unused(block);
  }
}

bool Log::evict() {
  const auto found = std::ranges::find_if(blocks_, [&](const auto& block) {
    return block->written == block->size && !is_open(*block);
  });
  if (found == blocks_.end()) {
    return false;
  }
  drop(**found);
  return true;
}

std::vector<SegmentId> Log::retire_dead(SegmentId bound) {
  std::vector<SegmentId> dead;
  for (auto& [id, segment] : segments_) {
    if (id < bound && segment.live == 0 && !segment.retired) {
      segment.retired = true;
      dead.push_back(id);
    }
  }
  may_have_dead_ = false;
  return dead;
}

uint64_t Log::forget(SegmentId id) {
  while (true) {
    const auto block = std::ranges::lower_bound(blocks_, position_at(id, 0), {}, start_of);
    if (block == blocks_.end() || segment_of((*block)->start) != id) {
      break;
    }
    drop(**block);
  }
  const Segment segment = segments_.extract(id).mapped();
  ensure(segment.live == 0);
  return segment.on_disk;
}

}  // namespace waybill::storage
