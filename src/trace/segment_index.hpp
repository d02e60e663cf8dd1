// The index of a sealed segment: pairs of a hash and a chunk, roughly in order of hash. Hashes are
// spread evenly, so a pair lies within a known distance of where its hash suggests, and one read
// finds it with nothing in memory. Any thread.
#pragma once

#include "storage/disk.hpp"
#include "trace/outline.hpp"

namespace waybill::trace {

// It is stored as it lies in memory.
struct SegmentIndex {
  // Returns the offset at which it ends.
  Result<uint64_t> write(storage::File& file, uint64_t at, const Outline& outline);
  // Adds the numbers of the chunks that may have one of these.
  Result<> look_up(storage::File& file, const Hashes& wanted, std::vector<uint32_t>& chunks) const;

  uint64_t offset = 0;
  uint32_t count = 0;
  uint32_t most_early = 0;
  uint32_t most_late = 0;
  uint32_t unused = 0;
};

}  // namespace waybill::trace
