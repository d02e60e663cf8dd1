#include "trace/chunk_writer.hpp"

#include "message/annotations.hpp"

namespace waybill::trace {
namespace {

constexpr size_t event_room = 3 + 7 * max_varint_size;
constexpr size_t placing_room = event_room + key::count * (1 + longest_text);

// By the order of `key`.
std::array<Bytes, key::count> keys_of(const Identity& identity) {
  const auto [first, second, third] = identity.ids;
  return {first,
          second != first ? second : Bytes(),
          third != first ? third : Bytes(),
          identity.correlation_id,
          identity.object_id,
          identity.data_type};
}

}  // namespace

ChunkWriter::ChunkWriter(Stream stream, const Clock& clock, const StoreLimits& limits,
                         Backlog& backlog)
    : note_(std::to_underlying(stream)), clock_(clock), limits_(limits), backlog_(backlog) {}

void ChunkWriter::add_arrival(const Event& event, const Identity* identity) {
  const Placing& placing = *event.placing;
  begin();
  if (placing.route == 0 || placing.route != route_) {
    set_text(slot::source, event.user);
    set_text(slot::system, event.source);
    set_route(event);
    route_ = placing.route;
  }
  placed_below_ = std::to_underlying(placing.id) + 1;
  if (event.passage != nullptr) [[unlikely]] {
    add_passage(event, identity);
    return;
  }
  const uint8_t code = code_of(event);
  const uint8_t flags = flags_of(event, identity);
  const uint64_t kind = unsigned{flags} << 8 | code;
  if (extend_run(kind, placing.id)) {
    return;
  }
  run_count_ = start_op(code, placing_room);
  out_.commit(put_placing(put_id(put(run_count_, uint8_t{1}), placing.id), flags, event, identity));
  if ((flags & ~flag::persistent) == 0) {
    run_kind_ = kind;
    run_room_ = longest_run - 1;
  }
}

void ChunkWriter::add_passage(const Event& event, const Identity* identity) {
  const Passage& passage = *event.passage;
  const MessageId id = event.placing->id;
  set_text(slot::cause, passage.node);
  const uint8_t code = code_of(event) | way::passage | (passage.is_first ? 0 : way::not_first);
  const uint8_t flags = flags_of(event, identity);
  const uint64_t kind = unsigned{flags} << 8 | code;
  const uint64_t origin = std::to_underlying(passage.origin);
  const uint64_t step = origin - std::exchange(next_origin_, origin + 1);
  if (step == 0 && event.message->arrived == run_time_ && extend_run(kind, id)) {
    return;
  }
  run_count_ = start_op(code, placing_room);
  char* to = put_varint(put_id(put(run_count_, uint8_t{1}), id), to_zigzag(step));
  out_.commit(put_placing(to, flags, event, identity));
  if ((flags & ~(flag::persistent | flag::earlier)) == 0) {
    run_kind_ = kind;
    run_time_ = event.message->arrived;
    run_room_ = longest_run - 1;
  }
}

void ChunkWriter::add_move(const Event& event, const Identity* identity, uint8_t half) {
  const Message& message = *event.message;
  const auto placed = std::to_underlying(event.placing->id);
  const auto id = std::to_underlying(event.id);
  begin();
  set_text(slot::user, event.user);
  set_text(slot::cause, message.annotations.text(annotation::cause));
  set_route(event);
  route_ = 0;
  if (half != flag::placed_elsewhere) {
    placed_below_ = placed + 1;
  }
  const uint32_t label = label_of(*event.queue);
  char* to = put_id(put_label(start_op(code_of(event), placing_room), label), event.placing->id);
  to = put_varint(to, placed - id);
  to = put_varint(to, id - std::to_underlying(origin_of(message, event.id)));
  to = put_varint(to, message.annotations.integer(annotation::retries));
  out_.commit(put_placing(to, flags_of(event, identity) | half, event, identity));
}

void ChunkWriter::add_relay(const Event& event) {
  const Relay& relay = *event.relay;
  const bool is_setback = relay.step > Relay::Step::delivered;
  begin();
  set_text(slot::user, event.user);
  if (is_setback) {
    set_text(slot::cause, relay.cause);
  }
  const uint8_t code = code_of({.kind = event.kind}) | std::to_underlying(relay.step) << op_bits;
  const bool has_queue = relay.step != Relay::Step::accepted;
  const uint32_t label = has_queue ? label_of(*event.queue) : 0;
  const uint64_t kind = uint64_t{label} << 16 | code;
  if (relay.time == run_time_ && extend_run(kind, event.id)) {
    return;
  }
  run_count_ = start_op(code, event_room);
  char* to = put(run_count_, uint8_t{1});
  to = put_time(put_id(has_queue ? put_label(to, label) : to, event.id), relay.time);
  if (is_setback) {
    to = put_time(put_varint(to, relay.attempt), relay.due);
  } else {
    run_kind_ = kind;
    run_time_ = relay.time;
    run_room_ = longest_run - 1;
  }
  out_.commit(to);
}

void ChunkWriter::add_duplicates(MessageId id, uint64_t count, Time first) {
  begin();
  char* to = start_op(code_of({.kind = EventKind::duplicate}), event_room);
  out_.commit(put_time(put_varint(put_id(to, id), count), first));
}

void ChunkWriter::add_tries(const Tries& tries, const TracedQueue& queue) {
  tries.for_each([&](const Entry& entry) {
    begin();
    set_time(entry.time);
    const uint8_t code = code_of({.kind = entry.kind});
    const uint32_t label = label_of(queue);
    if (entry.kind != EventKind::postponed) {
      set_text(slot::user, tries.user);
      start_copy_run(code, label, MessageId{tries.id});
      return;
    }
    set_text(slot::cause, tries.cause);
    char* to = put_id(put_label(start_op(code, event_room), label), MessageId{tries.id});
    out_.commit(put_time(put_varint(put_varint(to, tries.count), tries.attempt), tries.due));
  });
}

void ChunkWriter::add_sweep(const Event& event) {
  begin();
  set_text(slot::user, event.user);
  if (event.passage != nullptr) {
    set_text(slot::cause, event.passage->node);
  }
  out_.commit(put_varint(start_op(code_of(event), event_room), event.queue->id));
}

void ChunkWriter::add_start(const Event& event) {
  begin();
  placed_below_ = std::to_underlying(event.id);
  out_.commit(put_varint(start_op(code_of(event), event_room), placed_below_));
}

void ChunkWriter::add_gap(uint64_t below) {
  begin();
  out_.commit(put_varint(start_op(std::to_underlying(Op::gap), event_room), below));
}

void ChunkWriter::end_chunk() {
  if (out_.empty()) {
    return;
  }
  backlog_.add(std::make_shared<Chunk>(Chunk{place_, std::string(out_.view())}));
  ++place_.chunk;
  segment_bytes_ += out_.size();
  out_.clear();
  if (out_.capacity() > 4 * (limits_.chunk_size + placing_room)) {
    out_ = {};
  }
  time_ = {};
  next_id_ = next_origin_ = route_ = label_ = run_room_ = 0;
  std::ranges::for_each(texts_, &std::string::clear);
  targets_.clear();
  // A fan-out wider than the limit must not have its queues named again for every message.
  if (place_.chunk >= limits_.chunks_a_segment || segment_bytes_ >= limits_.segment_size() ||
      keys_ >= limits_.keys_a_segment || labels_ >= limits_.queues_a_segment + widest_) {
    end_segment();
  }
}

void ChunkWriter::end_segment() {
  end_chunk();
  if (std::exchange(segment_began_, std::nullopt)) {
    place_ = {.segment = place_.segment + 1};
    full_at_ = segment_bytes_ = keys_ = labels_ = widest_ = 0;
  }
}

void ChunkWriter::catch_up() {
  if (out_.size() >= full_at_) {
    end_chunk();
  }
  if (!segment_began_) {
    segment_began_ = clock_.now();
    full_at_ = std::clamp<uint64_t>(limits_.segment_size(), 1, limits_.chunk_size);
  }
  set_time(clock_.now());
}

void ChunkWriter::set_time(Time time) {
  if (time != time_) {
    out_.commit(put_time(start_op(std::to_underlying(Op::time), event_room), time));
    time_ = time;
  }
}

void ChunkWriter::write_text(uint8_t which, Bytes text) {
  texts_.at(which) = text;
  char* to = put(start_op(std::to_underlying(Op::text), 2 + longest_text), which);
  out_.commit(put_short_string(to, text.substr(0, longest_text)));
}

void ChunkWriter::give_label(const TracedQueue& queue) {
  label_ = labels_++;
  queue.notes.at(note_) = uint64_t{place_.segment} << 32 | label_;
  out_.commit(start_op(std::to_underlying(Op::queue), 0));
  put_queue(out_, label_, queue);
}

void ChunkWriter::set_route(const Event& event) {
  set_text(slot::host, event.placing->host);
  set_text(slot::exchange, event.message->exchange);
  set_text(slot::routing_key, event.message->routing_key);
  set_targets(event.placing->queues);
}

void ChunkWriter::set_targets(std::span<const TracedQueue* const> queues) {
  bool same = queues.size() == targets_.size();
  targets_.resize(queues.size());
  for (size_t at = 0; at < queues.size(); ++at) {
    const uint32_t label = label_of(*queues[at]);
    same &= std::exchange(targets_[at], label) == label;
  }
  if (same) {
    return;
  }
  widest_ = std::max(widest_, queues.size());
  char* to = start_op(std::to_underlying(Op::targets), (queues.size() + 1) * max_varint_size);
  to = put_varint(to, queues.size());
  uint64_t previous = 0;
  for (const uint32_t label : targets_) {
    to = put_varint(to, to_zigzag(label - std::exchange(previous, label)));
  }
  out_.commit(to);
}

void ChunkWriter::start_copy_run(uint8_t code, uint32_t label, MessageId id) {
  run_count_ = start_op(code, event_room);
  out_.commit(put_id(put_label(put(run_count_, uint8_t{1}), label), id));
  run_kind_ = uint64_t{label} << 16 | code;
  run_room_ = longest_run - 1;
}

inline char* ChunkWriter::start_op(uint8_t code, size_t room) {
  run_room_ = 0;
  return put(out_.reserve(1 + room), code);
}

inline char* ChunkWriter::put_label(char* to, uint32_t label) {
  return put_varint(to, to_zigzag(uint64_t{label} - std::exchange(label_, label)));
}

inline char* ChunkWriter::put_id(char* to, MessageId id) {
  const auto number = std::to_underlying(id);
  return put_varint(to, to_zigzag(number - std::exchange(next_id_, number + 1)));
}

inline char* ChunkWriter::put_time(char* to, Time time) const {
  return put_varint(
      to, to_zigzag(static_cast<uint64_t>(milliseconds_of(time)) - milliseconds_of(time_)));
}

inline uint8_t ChunkWriter::flags_of(const Event& event, const Identity* identity) const {
  const Placing& placing = *event.placing;
  const bool keyed = identity != nullptr && !std::ranges::all_of(keys_of(*identity), &Bytes::empty);
  return std::to_underlying(placing.part) |
         (placing.properties->persistent() ? flag::persistent : 0) | (keyed ? flag::keyed : 0) |
         (event.message->arrived != time_ ? flag::earlier : 0);
}

char* ChunkWriter::put_placing(char* to, uint8_t flags, const Event& event,
                               const Identity* identity) {
  to = put(to, flags);
  if ((flags & flag::earlier) != 0) {
    to = put_time(to, event.message->arrived);
  }
  if (event.placing->part == Part::delayed) {
    to = put_time(to, event.placing->due);
  }
  if ((flags & flag::keyed) == 0) {
    return to;
  }
  char* const present_at = to++;
  unsigned present = 0;
  const auto keys = keys_of(*identity);
  for (size_t which = 0; which < keys.size(); ++which) {
    if (!keys[which].empty()) {
      present |= 1U << which;
      keys_ += which < key::data_type ? 1 : 0;
      to = put_short_string(to, keys[which].substr(0, longest_text));
    }
  }
  *present_at = static_cast<char>(present);
  return to;
}

}  // namespace waybill::trace
