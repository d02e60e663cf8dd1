// The sizes that the storage works with. The simulation shrinks them all, so that a few hundred
// messages meet every boundary. Any thread.
#pragma once

#include <algorithm>
#include <optional>

#include "base/bytes.hpp"

namespace waybill::storage {

struct Limits {
  // For recent messages, messages read ahead and index pages together.
  size_t memory_budget = 16 * mib;
  // Publishers are held when less than this is free.
  uint64_t disk_reserve = 64 * mib;
  size_t segment_size = 16 * mib;
  size_t block_size = 256 * kib;
  size_t page_entries = 2048;
  // Small pages are merged once there are more stored pages than this.
  size_t pages_before_merging = 4096;
  // A restart replays at most about this many changes to queues, or two segments.
  size_t changes_between_checkpoints = 1'000'000;
  size_t spare_segments = 4;
  // On a disk that is quicker to overwrite than to extend. A database is not.
  bool writes_zeros_ahead = true;

  // Publishers wait while the journal has more than this to write.
  size_t most_unwritten() const {
    return std::max(std::min(memory_budget / 2, segment_size / 4), block_size);
  }
  // Enough for all of that, and a checkpoint.
  size_t ballast_size() const { return 2 * most_unwritten() + 2 * block_size; }

  static Limits for_disk(uint64_t total, std::optional<uint64_t> reserve) {
    Limits limits;
    limits.segment_size = std::clamp<uint64_t>(std::bit_floor(total / 64), 256 * kib, 16 * mib);
    limits.disk_reserve = reserve.value_or(std::clamp<uint64_t>(total / 16, mib, 1024 * mib));
    return limits;
  }
};

}  // namespace waybill::storage
