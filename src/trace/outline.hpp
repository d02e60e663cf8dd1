// What a segment's chunks hold, in brief: enough to tell which of them a query must read. One
// thread at a time.
#pragma once

#include <map>

#include <boost/unordered/unordered_flat_set.hpp>

#include "trace/chunk.hpp"

namespace waybill::trace {

// The index knows a chunk by the hashes of its keys, of the blocks that its ids lie in, of the
// queues that it sweeps, by `start_hash` if it has a start or a gap, and by `setback_hash` if it
// has an adapter's failed attempt.
using Hashes = boost::unordered_flat_set<uint32_t>;

uint32_t hash_of_key(Bytes key);

constexpr uint32_t scatter(uint64_t number) {
  return (number + 1) * 0x9e3779b97f4a7c15 >> 32;
}
constexpr uint32_t hash_of_id(uint64_t id) {
  return scatter(id >> 8 << 1);
}
constexpr uint32_t hash_of_queue(uint64_t id) {
  return scatter(id << 1 | 1);
}
inline constexpr uint32_t start_hash = 0;
inline constexpr uint32_t setback_hash = 1;

// From the least to the greatest of some ids, or of some times in milliseconds.
struct Span {
  bool empty() const { return first > last; }
  bool overlaps(const Span& other) const {
    return std::max(first, other.first) <= std::min(last, other.last);
  }
  void add(uint64_t value) { add({value, value}); }
  void add(const Span& other) {
    first = std::min(first, other.first);
    last = std::max(last, other.last);
  }

  uint64_t first = UINT64_MAX;
  uint64_t last = 0;
};

inline Span placed_ids(const Entry& entry) {
  return {entry.placed, entry.placed + entry.run - 1};
}

// Of some placings.
struct Coverage {
  Span ids;
  Span arrivals;
};

// It is stored as it lies in memory.
struct Summary {
  void add(const Summary& other);

  Coverage placed;
  Span ids;  // all that are spoken of
  Span times;
  uint64_t complete_from = 0;  // placings below it were dropped, or damaged
  uint32_t has_keys = 0;
  uint32_t has_sweeps = 0;  // or starts, or gaps
};

struct Contents {
  // It is stored as it lies in memory.
  struct Item {
    uint32_t number = 0;
    uint32_t size = 0;  // in the file
    uint64_t offset = 0;
    Coverage placed;
  };

  const Item* find(uint32_t number) const;

  std::vector<Item> chunks;                               // in order of number
  boost::unordered_flat_map<uint32_t, QueueName> queues;  // by label
};

struct Outline {
  // It replaces a chunk of the same number.
  void add(Contents::Item item, Bytes bytes);
  // Adds the numbers of the chunks that may have one of these.
  void look_up(const Hashes& wanted, std::vector<uint32_t>& chunks) const;

  Summary summary;
  std::shared_ptr<Contents> contents = std::make_shared<Contents>();
  std::map<uint32_t, std::vector<uint32_t>> hashes;  // by chunk
  size_t hash_count = 0;
};

}  // namespace waybill::trace
