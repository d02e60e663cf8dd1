// The payloads of the records that change queues. Decoders get verified records. Any thread.
#pragma once

#include <functional>
#include <vector>

#include "base/buffer.hpp"
#include "storage/entry.hpp"
#include "storage/format.hpp"

namespace waybill::storage {

using EntryVisitor = std::function<void(IndexId, const Entry&)>;

// A publish: id, body size, size of the destinations, the destinations, and the message.
struct PublishRecord {
  static constexpr size_t fixed_size = 16;
  static constexpr size_t max_destination_size = 2 * max_varint_size + 1;

  // Most destinations have no priority and no expiry, and take a byte or two.
  static char* put_destination(char* to, IndexId index, uint8_t priority, Time expires) {
    const bool plain = priority == 0 && expires == never;
    to = put_varint(to, std::to_underlying(index) << 1 | (plain ? 0 : 1));
    return plain ? to : put_varint(put(to, priority), milliseconds_of(expires));
  }

  // Returns where the message goes.
  static char* put_front(char* to, MessageId id, uint32_t body_size, Bytes destinations) {
    to = put(put(put(to, id), body_size), static_cast<uint32_t>(destinations.size()));
    return put_bytes(to, destinations);
  }

  static Bytes message_of(Bytes payload) {
    const size_t front = fixed_size + load<uint32_t>(payload.data() + 12);
    return {payload.data() + front, payload.size() - front};
  }

  static void for_each_destination(const Record& record, const EntryVisitor& visit);
};

// Gathers removals, as runs from one lane with the difference from one id to the next.
class Removals {
 public:
  struct Removal {
    IndexId index;
    uint8_t priority;
    MessageId id;
  };

  bool empty() const { return bytes_.empty(); }
  Bytes bytes() const { return bytes_.view(); }
  void clear() {
    bytes_.clear();
    last_ = {};
  }

  void add(const Removal& removal) {
    char* to = bytes_.reserve(2 * max_varint_size + 2);
    const bool starts_run = removal.index != last_.index || removal.priority != last_.priority;
    const uint64_t zigzag =
        to_zigzag(std::to_underlying(removal.id) - std::to_underlying(last_.id));
    to = put_varint(to, zigzag << 1 | (starts_run ? 1 : 0));
    if (starts_run) {
      to = put(put_varint(to, std::to_underlying(removal.index)), removal.priority);
    }
    bytes_.commit(to);
    last_ = removal;
  }

  static std::vector<Removal> decode(Bytes payload);

 private:
  Buffer bytes_;
  Removal last_{};
};

// Entries lie on disk as they do in memory.
inline Bytes bytes_of(std::span<const Entry> entries) {
  return {reinterpret_cast<const char*>(entries.data()), entries.size_bytes()};
}

std::vector<Entry> as_entries(Bytes bytes);

}  // namespace waybill::storage
