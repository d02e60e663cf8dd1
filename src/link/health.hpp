// How one system's adapter is doing: what the two ends measure alike, and what the hub makes of it.
// docs/adapter-health.md has the fields. The engine's thread only.
#pragma once

#include "bus/bus.hpp"

namespace waybill::link {

inline constexpr Duration health_interval = 5s;
inline constexpr Duration usual_backlog_age = 15min;
inline constexpr uint64_t least_that_grows = 100;
// In one frame: so many open alerts, and as many resolved ones.
inline constexpr size_t most_alerts_told = 20;

// Watches what waits in a queue, which must be shown to it every few seconds.
class Backlog {
 public:
  // Parked messages do not count.
  static uint64_t count_in(const engine::Queue& queue);

  // It is old once it has not become shorter for `age`, and growing once it has risen all through
  // a third of that.
  void sample(const engine::Queue& queue, Duration uptime, Duration age);
  // "old", "growing" or empty.
  Bytes trend() const { return trend_; }

 private:
  uint64_t count_ = 0;
  Duration moved_at_{};
  // The least count in this window and in the last, so that bursts which drain are no growth.
  uint64_t least_ = 0;
  uint64_t least_before_ = 0;
  Duration window_end_{};
  uint32_t rises_ = 0;
  Bytes trend_;
};

// {publication, system, delivery, connectors}, as this process sees them.
json::object describe_system(bus::Bus& bus, const bus::System& system);

// Zero for one that is no more than a bad link can make of right clocks.
Duration notable_skew(Duration skew);

// These take what an adapter has said, in any shape. Text is cut, and has no control characters.
const json::value& said_at(const json::value& said, Bytes key);
std::string said_text(const json::value& said, Bytes key, size_t longest = 500);
int64_t said_number(const json::value& said, Bytes key);
// By the hub's clock. Null if there is none.
json::value said_time(const json::value& said, Bytes key, Duration skew);

// What the hub keeps of a `health` frame: the fields that it knows, each of them, in bounded form.
json::object read_health(const json::value& said, Duration skew);

struct Problem {
  Bytes code;
  Bytes part;       // link, adapter, publication or system
  bool is_failure;  // or else a warning
  json::object facts;
  std::string words;
};

// In a whole description, the gravest first. A failure hides what it explains.
std::vector<Problem> problems_in(const json::value& health);

struct Verdict {
  Bytes state;  // ok, warning or failed
  std::string reason;
};

// Of a whole description, but for `state` and `reason`.
Verdict judge_health(const json::value& health);

}  // namespace waybill::link
