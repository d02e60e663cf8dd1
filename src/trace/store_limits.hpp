// Every size of the trace store, so that a test can shrink them. Any thread.
#pragma once

#include <algorithm>

#include "base/bytes.hpp"
#include "base/clock.hpp"

namespace waybill::trace {

// Sizes of events are before compression.
struct StoreLimits {
  Duration keep = std::chrono::days(45);
  uint64_t max_size = uint64_t{8} * 1024 * mib;

  size_t chunk_size = 32 * kib;
  // A segment ends at the first of these. They bound the memory that an open one takes.
  size_t chunks_a_segment = 4096;
  size_t keys_a_segment = 128 * kib;
  size_t queues_a_segment = 8192;

  size_t sync_size = 512 * kib;   // of lasting events, between syncs of their file
  size_t behind_size = mib;       // publishers wait while the worker has more to write
  size_t most_waiting = 4 * mib;  // for a disk that takes nothing; the oldest are then dropped

  size_t steps_at_each_end = 5000;  // of a journey
  size_t most_parts = 250'000;      // copies of the parts of one split that are followed
  size_t most_located = 10'000;
  size_t copies_an_answer = 50'000;
  size_t copies_a_batch = 4096;  // whose journeys a search works out together
  size_t effort_a_slice = 4000;  // of a query, in about microseconds
  Duration search_time = 1500ms;

  // Retention deletes whole segments, so each is a small part of what is kept.
  uint64_t segment_size() const { return max_size / 32; }
  Duration segment_age() const { return std::clamp<Duration>(keep / 16, 1s, 24h); }
};

}  // namespace waybill::trace
