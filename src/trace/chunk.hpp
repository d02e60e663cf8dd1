// A chunk: some events in their stored encoding. It is a list of operations, of which some set
// what later ones refer to, and needs nothing else but the names of its segment's queues. Any
// thread.
#pragma once

#include <array>
#include <memory>
#include <string>
#include <vector>

#include "trace/event.hpp"
#include "trace/journey.hpp"

namespace waybill::trace {

// All the events of an id are in one stream: the lasting one if it is in the journal.
enum class Stream : uint8_t { lasting, transient };
inline constexpr std::array streams{Stream::lasting, Stream::transient};

template <typename T>
struct ByStream {
  T& operator[](Stream stream) { return stream == Stream::lasting ? lasting : transient; }
  const T& operator[](Stream stream) const {
    return stream == Stream::lasting ? lasting : transient;
  }

  T lasting{};
  T transient{};
};

// Of a chunk in its stream. Segments count from one.
struct Place {
  uint32_t segment = 0;
  uint32_t chunk = 0;

  auto operator<=>(const Place&) const = default;
};

struct Chunk {
  Place place;
  std::string bytes;
};
using ChunkRef = std::shared_ptr<const Chunk>;

// An operation starts with a byte. Its low bits are one of these, or a position in `stored_kinds`.
// For an event, the reason and `settled` lie above them, or else a relay's step.
enum class Op : uint8_t { gap = 27, time, text, targets, queue };
inline constexpr unsigned op_bits = 5;

// The order is part of the format.
inline constexpr std::array stored_kinds{EventKind::arrived,      EventKind::dead_lettered,
                                         EventKind::parked,       EventKind::retry_scheduled,
                                         EventKind::came_due,     EventKind::replayed,
                                         EventKind::moved,        EventKind::edited,
                                         EventKind::acknowledged, EventKind::discarded,
                                         EventKind::deleted,      EventKind::lost,
                                         EventKind::left,         EventKind::requeued,
                                         EventKind::rejected,     EventKind::timed_out,
                                         EventKind::refused,      EventKind::duplicate,
                                         EventKind::purged,       EventKind::queue_deleted,
                                         EventKind::started,      EventKind::shed,
                                         EventKind::transformed,  EventKind::postponed,
                                         EventKind::relayed,      EventKind::distributed,
                                         EventKind::scaled_down};
static_assert(stored_kinds.size() <= std::to_underlying(Op::gap));

// Above the kind of an arrival.
namespace way {
enum : uint8_t { not_first = 1 << op_bits, passage = 0x80 };
}

// Texts that hold until they are set again.
namespace slot {
enum : uint8_t { user, host, source, exchange, routing_key, cause, system, count };
}

// What a placing is known by. Those before `data_type` are indexed.
namespace key {
enum : uint8_t { header_id, message_id, envelope_id, correlation_id, object_id, data_type, count };
}

// The flags of a placing, above its part. When the two ids of a move are in different streams, each
// stream has the event, and is told which half is not its own.
namespace flag {
enum : uint8_t {
  part = 3,
  persistent = 4,
  keyed = 8,
  earlier = 16,  // it arrived before the event
  leaves_elsewhere = 32,
  placed_elsewhere = 64
};
}

inline constexpr size_t longest_text = 255;
inline constexpr uint32_t longest_run = 255;

// One event, or a run of like ones for consecutive ids. The views are into the chunk.
struct Entry {
  enum class Type : uint8_t {
    arrival,     // by a passage, it has another `origin`, and the node that it left as its cause
    move,        // `id` leaves the queue `label`, and is placed as `placed`
    copy,        // something happens to `id` in the queue `label`; if postponed, `count` times
    acceptance,  // its source's adapter took `id` at `relayed`
    duplicate,   // `count` copies of `id`, from `arrived` on
    sweep,       // the queue with the id `queue_id` is purged, deleted or scaled down
    start,       // ids go on from `id`
    gap,         // events were dropped, and placings below `id` may be among them
    queue,       // `label` stands for `queue` in this segment
  };

  bool is_placing() const { return type == Type::arrival || type == Type::move; }
  bool is_placed_here() const { return is_placing() && (flags & flag::placed_elsewhere) == 0; }
  bool leaves_here() const { return type == Type::move && (flags & flag::leaves_elsewhere) == 0; }
  // The recipient's adapter has tried in vain.
  bool is_setback() const {
    return type == Type::copy && kind == EventKind::relayed && step > Relay::Step::delivered;
  }
  // Its recipient has the copy for good.
  bool is_delivery() const {
    return type == Type::copy &&
           (kind == EventKind::acknowledged || (kind == EventKind::left && settled) ||
            (kind == EventKind::relayed && step == Relay::Step::delivered));
  }
  // Of a placing.
  bool awaits_retry() const { return part() == Part::delayed && retries > 0; }
  bool is_passage() const { return type == Type::arrival && origin != id; }
  Part part() const { return static_cast<Part>(flags & flag::part); }

  Type type = Type::copy;
  EventKind kind = EventKind::arrived;
  Reason reason = Reason::none;
  Relay::Step step = Relay::Step::accepted;
  bool settled = false;
  bool is_first = true;  // of an arrival: straight from its producer
  uint8_t flags = 0;
  uint32_t run = 1;
  uint32_t label = 0;
  uint32_t retries = 0;
  uint64_t id = 0;
  uint64_t placed = 0;
  uint64_t origin = 0;
  uint64_t count = 0;
  uint64_t queue_id = 0;
  Time time;
  Time arrived;
  Time relayed;  // when an adapter took the `step`
  Time due;
  std::array<Bytes, slot::count> texts;
  std::array<Bytes, key::count> keys;
  std::vector<uint32_t> targets;
  QueueName queue;
};

// What has not been stored of a probe: some tries that failed, and perhaps the start of the next.
struct Tries {
  // Calls it with each of those events, in order.
  void for_each(const std::function<void(const Entry&)>& take) const;

  uint64_t id = 0;
  uint64_t queue_id = 0;
  uint64_t count = 0;
  uint32_t attempt = 0;
  Time failed;  // the last of them
  Time due;
  std::string cause;
  std::string user;
  std::optional<Time> left;
  std::optional<Time> requeued;
};

class ChunkReader {
 public:
  explicit ChunkReader(Bytes bytes) : reader_(bytes) {}

  // Null at the end, or at something that makes no sense. Valid until the next call.
  const Entry* next();

 private:
  void read_event(uint8_t code);
  void read_arrival(uint8_t code);
  void read_relay(uint8_t step);
  void read_placing();
  void read_targets();
  void read_label();
  uint64_t read_id();
  Time read_time(Time base);

  ByteReader reader_;
  Entry entry_;
  uint64_t next_id_ = 0;
  uint64_t next_origin_ = 0;
};

// The same encoding serves a segment's table of queues.
void put_queue(Buffer& out, uint32_t label, const TracedQueue& queue);
uint32_t read_queue(ByteReader& reader, QueueName& queue);

}  // namespace waybill::trace
