// A sink that counts events by kind. The engine's thread only.
#pragma once

#include <array>

#include "trace/event.hpp"

namespace waybill {

class EventCounts : public EventSink {
 public:
  void record(const Event& event) override;
  uint64_t of(EventKind kind) const;

 private:
  std::array<uint64_t, event_kind_count> counts_{};
};

}  // namespace waybill
