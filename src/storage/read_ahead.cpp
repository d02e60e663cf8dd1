#include "storage/read_ahead.hpp"

namespace waybill::storage {
namespace {

size_t cost_of(const Fetched& fetched) {
  constexpr size_t bookkeeping = 64;
  return fetched.bytes.capacity() + fetched.items.size() * bookkeeping;
}

}  // namespace

ReadAhead::ReadAhead(Clock& clock, const Limits& limits, ColdReads& reads)
    : limits_(limits), reads_(reads), idle_timer_(clock, [this] {
        fetched_.clear();
        records_ = {};
        memory_ = 0;
      }) {}

void ReadAhead::fetch(std::vector<Extent> extents, std::function<void()> done) {
  size_t bytes = 0;
  for (const Extent& extent : extents) {
    bytes += extent.size;
  }
  reads_.run(
      bytes,
      [extents = std::move(extents)](const SegmentReader& reader) { return reader.fetch(extents); },
      [this, done = std::move(done)](Result<Fetched> fetched) {
        if (fetched) {
          keep(std::move(*fetched));
        }
        done();
      });
}

void ReadAhead::keep(Fetched fetched) {
  while (!fetched_.empty() && memory_ + cost_of(fetched) > limits_.memory_budget / 4) {
    drop_oldest();
  }
  for (const auto& [extent, record] : fetched.items) {
    records_.insert_or_assign(std::to_underlying(extent.position), record);
  }
  memory_ += cost_of(fetched);
  fetched_.push_back(std::move(fetched));
  idle_timer_.start(5s);
}

void ReadAhead::drop_oldest() {
  for (const auto& [extent, record] : fetched_.front().items) {
    const auto found = records_.find(std::to_underlying(extent.position));
    if (found != records_.end() && found->second == record) {  // else it was read again since
      records_.erase(found);
    }
  }
  memory_ -= cost_of(fetched_.front());
  fetched_.pop_front();
}

}  // namespace waybill::storage
