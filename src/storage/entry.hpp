// One message's place in one queue: all that an index keeps of it, in memory and on disk. Any
// thread.
#pragma once

#include <algorithm>
#include <bit>

#include "base/clock.hpp"
#include "base/ids.hpp"
#include "storage/position.hpp"

namespace waybill::storage {

// Never reused for a durable index.
enum class IndexId : uint64_t {};

inline constexpr uint64_t never_ms = (uint64_t{1} << 44) - 1;
inline constexpr Time never{Duration(never_ms)};

struct Entry {
  MessageId id;
  Position position;
  uint32_t size;  // of the record
  uint32_t body_size;
  uint64_t expires_ms : 44;
  uint64_t priority : 8;
  uint64_t share : 4;       // see weight()
  uint64_t deliveries : 8;  // stops at its maximum

  Extent extent() const { return {position, size}; }
  Time expires() const { return Time(Duration(expires_ms)); }

  // What the entry counts for in its segment. Queues that share a record split it, so that the
  // sum is never much more than the bytes that are really needed.
  uint32_t weight() const { return (size >> share) + 1; }

  static uint8_t share_among(size_t queues) {
    return std::min<size_t>(std::bit_width(queues - 1), 15);
  }

  void count_delivery() { deliveries += deliveries < UINT8_MAX ? 1 : 0; }
};
static_assert(sizeof(Entry) == 32);

}  // namespace waybill::storage
