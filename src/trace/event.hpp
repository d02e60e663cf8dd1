// What happens to messages. The engine reports all of it to one sink, on its own thread.
#pragma once

#include "base/ids.hpp"
#include "message/message.hpp"

namespace waybill {

enum class EventKind : uint8_t {
  arrived,        // accepted from a producer
  unroutable,     // no queue was bound
  refused,        // a full queue did not take it
  left,           // handed to a consumer
  acknowledged,   //
  requeued,       //
  rejected,       // by a consumer, with no requeue
  expired,        //
  overflowed,     // pushed out by a length limit
  dead_lettered,  // published again, as `successor`
  parked,         // kept for an operator, as `successor`
  purged,         // `count` messages: all that waited in the queue
  lost,           // its record on disk is damaged
};
inline constexpr size_t event_kind_count = 13;

// The views are valid during the call only.
struct Event {
  EventKind kind;
  MessageId id{};
  Bytes queue;                       // empty where no queue is concerned
  Bytes user;                        // empty where no client is
  const Message* message = nullptr;  // null where it would have to be read for this alone
  MessageId successor{};
  uint64_t count = 1;
};

class EventSink {
 public:
  virtual ~EventSink() = default;
  virtual void record(const Event& event) = 0;
};

}  // namespace waybill
