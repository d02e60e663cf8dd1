// What happens to messages. The engine reports all of it to one sink, on its own thread.
//
// A message that moves (to a retry, a dead-letter queue, the parked ones) is stored again under a
// new id, and keeps the id of its arrival in an annotation. An event that changes a queue is
// recorded in the same journal batch as that change.
#pragma once

#include <array>
#include <span>
#include <string>

#include "base/ids.hpp"
#include "message/message.hpp"
#include "message/properties.hpp"
#include "storage/journal.hpp"

namespace waybill {

enum class EventKind : uint8_t {
  // These have a `placing` and a `message`. For all but `arrived`, the message `id` leaves `queue`,
  // and `message` is its successor.
  arrived,          // accepted from a producer; with no queues it is unroutable, or refused by all
  dead_lettered,    // for a `reason`; with no queues, nothing was bound and it is gone
  parked,           // its annotations have the cause and the attempts
  retry_scheduled,  // likewise
  came_due,         // from the delayed ones to those that wait
  replayed,         // by a `user`
  moved,            // by a `user`
  edited,           // by a `user`: the successor is the original, which is kept, and `replayed`
                    // follows with the same `id` and the edited message
  transformed,      // by a route, once for each message that it made; with no queues, filtered out

  // The message `id` leaves `queue` for good.
  acknowledged,
  discarded,  // for a `reason`; it has the `message` if the sink wants contents
  deleted,    // by a `user`; it has the `message`
  lost,       // its record on disk is damaged

  // The message `id` stays in `queue`. A restart undoes these.
  left,       // handed to a consumer, with the `message`; if `settled`, acknowledged as well
  requeued,   // it waits again
  rejected,   // by a consumer; what becomes of it follows
  timed_out,  // a consumer held it too long; what becomes of it follows
  postponed,  // follows `requeued`: its recipient cannot be reached, and it is the `probe`
  shed,       // out of the order for a `reason` other than a rejection; its fate follows later

  relayed,    // a step that an adapter has taken with `id`; `queue` is null for `accepted`
  refused,    // `queue` is full, and did not take the `message` that was just placed as `id`
  duplicate,  // `message` is a copy of the one that arrived as `id`, and is not stored

  // Follows the placing of `id` in `queue`, whose journal is another: the `message` goes on there,
  // to the `passage`'s node.
  distributed,

  // These have no id, and `count` messages.
  scaled_down,    // all of `queue` go to the `passage`'s node, since this one is being retired
  purged,         // all that are waiting or delayed in `queue`, but for those in flight
  queue_deleted,  // all of every part
  // Later, and only if the sink wants contents: one `message` that went with either of those.
  swept,

  // Once, after recovery. Ids go on from `id`. `settled` says that the last stop was clean.
  started,
};

// Why a message left a queue without being acknowledged.
enum class Reason : uint8_t { none, rejected, expired, overflowed };

// Where in a queue a message is.
enum class Part : uint8_t {
  waiting,
  parked,    // until an operator decides
  delayed,   // until a time: that of its next attempt, if its annotations count any
  original,  // as it was before an operator edited it
};

// A queue, as a sink sees it.
struct TracedQueue {
  uint64_t id = 0;  // that of a queue which is not stored may be another's after a restart
  Bytes host;
  Bytes name;
  bool stored = false;                      // it outlives the process
  mutable std::array<uint64_t, 2> notes{};  // the trace store's
};

// Where a message was just stored.
struct Placing {
  MessageId id{};
  Bytes host;
  std::span<const TracedQueue* const> queues;
  const Properties* properties = nullptr;  // the message's, decoded
  // Unless it is zero, arrivals with the same number have the same host, user, exchange, routing
  // key and queues.
  uint64_t route = 0;
  Time due;  // in the delayed part
  Part part = Part::waiting;
  bool lasting = false;  // it is in the journal, or is persistent and went to no queue
};

// The one message that tries a recipient which cannot be reached.
struct Probe {
  Bytes cause;
  uint32_t attempt = 0;
  Time due;
};

// What a message has done at an adapter. Its time is by the hub's clock, and may be long past.
struct Relay {
  // The order is part of the link's format.
  enum class Step : uint8_t {
    accepted,  // from its source, before its arrival here
    // It has left `queue` for the recipient's adapter, with no `acknowledged`. One of the others
    // ends its stay, or an event that takes it from that queue as if it were still there.
    stored,
    delivered,
    retry_scheduled,
    unreachable,
  };

  Step step = Step::accepted;
  Time time;
  Bytes cause;
  uint32_t attempt = 0;
  Time due;
};

// A message's way between two engines of a cluster.
struct Passage {
  Bytes node;  // the other end, as "hub-2/10.0.0.2:25672"; empty if that is this node too
  // For an arrival: the id of its journey where it came from, which no other has in the cluster.
  MessageId origin{};
  // For an arrival: straight from its producer, and not as a dead letter or by a move.
  bool is_first = true;
};

// The views and pointers are valid during the call only.
struct Event {
  EventKind kind;
  Reason reason = Reason::none;
  bool lasting = false;  // of `id`, as in Placing; for a whole queue, whether it is stored
  bool settled = false;
  uint32_t hold = 0;  // a small number, the same in `left` and in the event that ends the delivery
  MessageId id{};
  const TracedQueue* queue = nullptr;
  Bytes user;  // empty where no client or operator is concerned
  const Message* message = nullptr;
  const Placing* placing = nullptr;
  uint64_t count = 1;
  Bytes source;  // of an arrival on the bus: the system's address
  const Probe* probe = nullptr;
  const Relay* relay = nullptr;
  const Passage* passage = nullptr;  // also of an arrival by way of another engine
};

class EventSink {
 public:
  // The header that tells a consumer when its message left.
  struct DepartureStamp {
    enum class Mode : uint8_t { off, all, if_present };
    Mode mode = Mode::off;
    std::string header;
  };

  virtual ~EventSink() = default;

  // Once, before recovery. The journal is destroyed before the sink.
  virtual void attach(storage::Journal& /*journal*/) {}
  virtual void record(const Event& event) = 0;
  // Publishers wait while it is. The sink must see to it that a turn follows when it no longer is.
  virtual bool is_behind() const { return false; }

  // Messages that are discarded or purged must be read for it first.
  bool wants_contents = false;
  bool pauses_queues = false;  // holding publishers has not been enough
  DepartureStamp departure_stamp;
};

}  // namespace waybill
