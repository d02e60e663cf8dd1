// Messages read back from disk, kept for the deliveries that are about to want them. The engine's
// thread only.
#pragma once

#include <deque>

#include "base/containers.hpp"
#include "storage/cold_reads.hpp"
#include "storage/limits.hpp"

namespace waybill::storage {

class ReadAhead {
 public:
  ReadAhead(Clock& clock, const Limits& limits, ColdReads& reads);

  // Nothing if the record is not here, and null if it is damaged. It stays until the next turn.
  std::optional<const char*> find(Position position) const {
    const auto found = records_.find(std::to_underlying(position));
    return found == records_.end() ? std::nullopt : std::optional(found->second);
  }

  // `done` is called after a failure too.
  void fetch(std::vector<Extent> extents, std::function<void()> done);

  size_t memory() const { return memory_; }

 private:
  void keep(Fetched fetched);
  void drop_oldest();

  const Limits& limits_;
  ColdReads& reads_;
  Timer idle_timer_;
  std::deque<Fetched> fetched_;
  boost::unordered_flat_map<uint64_t, const char*> records_;
  size_t memory_ = 0;
};

}  // namespace waybill::storage
