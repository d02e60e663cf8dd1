// The copies that are known to have left their queues. A scan goes from the newest back, so it
// meets an ending before its placing, which then needs no journey worked out to be passed over. It
// may forget some, and never invents one. Worker::trace only.
#pragma once

#include "trace/reading.hpp"

namespace waybill::trace {

class Endings {
 public:
  // Of the chunk that `reading` has just read.
  void note(const Entry& entry, const Reading& reading);
  bool has(uint64_t id, uint64_t queue_id) const;

 private:
  static constexpr uint64_t block_size = 64;
  using Block = std::pair<uint64_t, uint64_t>;  // of message ids, and a queue's id

  boost::unordered_flat_map<Block, uint64_t> blocks_;  // a bit for each id
};

}  // namespace waybill::trace
