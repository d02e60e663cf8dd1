#include "trace/chunk.hpp"

namespace waybill::trace {

void Tries::for_each(const std::function<void(const Entry&)>& take) const {
  Entry entry{.kind = EventKind::postponed,
              .retries = attempt,
              .id = id,
              .count = count,
              .time = failed,
              .due = due};
  entry.texts[slot::cause] = cause;
  entry.texts[slot::user] = user;
  if (count > 0) {
    take(entry);
  }
  for (const auto& [kind, time] :
       {std::pair(EventKind::left, left), std::pair(EventKind::requeued, requeued)}) {
    if (time) {
      entry.kind = kind;
      entry.time = *time;
      take(entry);
    }
  }
}

const Entry* ChunkReader::next() {
  while (!reader_.at_end()) {
    const auto code = reader_.read<uint8_t>();
    switch (static_cast<Op>(code)) {
      case Op::time:
        entry_.time = read_time(entry_.time);
        continue;
      case Op::text: {
        const auto which = reader_.read<uint8_t>();
        entry_.texts.at(which % slot::count) = reader_.short_string();
        continue;
      }
      case Op::targets:
        read_targets();
        continue;
      case Op::queue:
        entry_.type = Entry::Type::queue;
        entry_.label = read_queue(reader_, entry_.queue);
        break;
      case Op::gap:
        entry_.type = Entry::Type::gap;
        entry_.id = reader_.varint();
        break;
      default:
        read_event(code);
    }
    return reader_.ok() ? &entry_ : nullptr;
  }
  return nullptr;
}

void ChunkReader::read_event(uint8_t code) {
  const size_t position = code % (1U << op_bits);
  if (position >= stored_kinds.size()) {
    reader_.fail();
    return;
  }
  entry_.kind = stored_kinds.at(position);
  entry_.reason = static_cast<Reason>(code >> op_bits & 3);
  entry_.settled = code >= 0x80;
  entry_.run = 1;
  switch (entry_.kind) {
    case EventKind::arrived:
      read_arrival(code);
      break;
    case EventKind::dead_lettered:
    case EventKind::parked:
    case EventKind::retry_scheduled:
    case EventKind::came_due:
    case EventKind::replayed:
    case EventKind::moved:
    case EventKind::edited:
    case EventKind::transformed:
      entry_.type = Entry::Type::move;
      read_label();
      entry_.placed = read_id();
      entry_.id = entry_.placed - reader_.varint();
      entry_.origin = entry_.id - reader_.varint();
      entry_.retries = reader_.varint();
      read_placing();
      break;
    case EventKind::duplicate:
      entry_.type = Entry::Type::duplicate;
      entry_.id = read_id();
      entry_.count = reader_.varint();
      entry_.arrived = read_time(entry_.time);
      break;
    case EventKind::postponed:
      entry_.type = Entry::Type::copy;
      read_label();
      entry_.id = read_id();
      entry_.count = reader_.varint();
      entry_.retries = reader_.varint();
      entry_.due = read_time(entry_.time);
      break;
    case EventKind::relayed:
      read_relay(code >> op_bits);
      break;
    case EventKind::purged:
    case EventKind::queue_deleted:
    case EventKind::scaled_down:
      entry_.type = Entry::Type::sweep;
      entry_.queue_id = reader_.varint();
      break;
    case EventKind::started:
      entry_.type = Entry::Type::start;
      entry_.id = reader_.varint();
      break;
    default:
      entry_.type = Entry::Type::copy;
      entry_.run = reader_.read<uint8_t>();
      read_label();
      entry_.id = read_id();
  }
  if (entry_.run == 0) {
    reader_.fail();
  }
}

void ChunkReader::read_arrival(uint8_t code) {
  entry_.type = Entry::Type::arrival;
  entry_.reason = Reason::none;
  entry_.is_first = (code & way::not_first) == 0;
  entry_.run = reader_.read<uint8_t>();
  entry_.id = entry_.origin = entry_.placed = read_id();
  if ((code & way::passage) != 0) {
    entry_.origin = next_origin_ + from_zigzag(reader_.varint());
    next_origin_ = entry_.origin + entry_.run;
  }
  entry_.retries = 0;
  read_placing();
}

void ChunkReader::read_relay(uint8_t step) {
  if (step > std::to_underlying(Relay::Step::unreachable)) {
    reader_.fail();
    return;
  }
  entry_.step = static_cast<Relay::Step>(step);
  entry_.reason = Reason::none;
  entry_.settled = false;
  entry_.type = entry_.step == Relay::Step::accepted ? Entry::Type::acceptance : Entry::Type::copy;
  entry_.run = reader_.read<uint8_t>();
  if (entry_.type == Entry::Type::copy) {
    read_label();
  }
  entry_.id = read_id();
  entry_.relayed = read_time(entry_.time);
  if (entry_.is_setback()) {
    entry_.retries = reader_.varint();
    entry_.due = read_time(entry_.time);
  }
}

void ChunkReader::read_placing() {
  const bool had_keys = (entry_.flags & flag::keyed) != 0;
  entry_.flags = reader_.read<uint8_t>();
  entry_.arrived = (entry_.flags & flag::earlier) != 0 ? read_time(entry_.time) : entry_.time;
  if (entry_.part() == Part::delayed) {
    entry_.due = read_time(entry_.time);
  }
  const unsigned present = (entry_.flags & flag::keyed) != 0 ? reader_.read<uint8_t>() : 0;
  for (size_t which = 0; which < key::count && (had_keys || present != 0); ++which) {
    entry_.keys.at(which) = (present >> which & 1) != 0 ? reader_.short_string() : Bytes();
  }
}

void ChunkReader::read_targets() {
  entry_.targets.clear();
  uint32_t label = 0;
  for (uint64_t left = reader_.varint(); left > 0 && reader_.ok(); --left) {
    label += from_zigzag(reader_.varint());
    entry_.targets.push_back(label);
  }
}

void ChunkReader::read_label() {
  entry_.label += from_zigzag(reader_.varint());
}

uint64_t ChunkReader::read_id() {
  const uint64_t id = next_id_ + from_zigzag(reader_.varint());
  next_id_ = id + entry_.run;
  return id;
}

Time ChunkReader::read_time(Time base) {
  return Time(Duration(milliseconds_of(base) + from_zigzag(reader_.varint())));
}

void put_queue(Buffer& out, uint32_t label, const TracedQueue& queue) {
  char* to = out.reserve(2 * max_varint_size + 1 + 2 * (1 + longest_text));
  to = put(put_varint(put_varint(to, label), queue.id), queue.stored);
  to = put_short_string(to, queue.host.substr(0, longest_text));
  out.commit(put_short_string(to, queue.name.substr(0, longest_text)));
}

uint32_t read_queue(ByteReader& reader, QueueName& queue) {
  const auto label = static_cast<uint32_t>(reader.varint());
  queue.id = reader.varint();
  queue.stored = reader.read<uint8_t>() != 0;
  queue.host = reader.short_string();
  queue.name = reader.short_string();
  return label;
}

}  // namespace waybill::trace
