#include "trace/event_counts.hpp"

#include <utility>

namespace waybill {

void EventCounts::record(const Event& event) {
  counts_[std::to_underlying(event.kind)] += event.count;
}

uint64_t EventCounts::of(EventKind kind) const {
  return counts_[std::to_underlying(kind)];
}

}  // namespace waybill
