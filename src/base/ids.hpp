// Identifiers that more than one layer speaks of. Any thread.
#pragma once

#include <cstdint>

namespace waybill {

// The broker's own sequence number for a message. It only grows, across restarts too.
enum class MessageId : uint64_t {};

constexpr MessageId operator+(MessageId id, uint64_t step) {
  return MessageId{static_cast<uint64_t>(id) + step};
}

}  // namespace waybill
