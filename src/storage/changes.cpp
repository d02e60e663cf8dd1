#include "storage/changes.hpp"

namespace waybill::storage {

void PublishRecord::for_each_destination(const Record& record, const EntryVisitor& visit) {
  ByteReader front(record.payload);
  Entry entry{.id = front.read<MessageId>(),
              .position = record.extent.position,
              .size = record.extent.size,
              .body_size = front.read<uint32_t>()};
  const Bytes destinations = front.bytes(front.read<uint32_t>());

  const auto each = [&](const auto& action) {
    for (ByteReader reader(destinations); !reader.at_end();) {
      const uint64_t head = reader.varint();
      const bool plain = (head & 1) == 0;
      entry.priority = plain ? 0 : reader.read<uint8_t>();
      entry.expires_ms = plain ? never_ms : reader.varint();
      action(IndexId{head >> 1});
    }
  };
  size_t count = 0;
  each([&](IndexId) { ++count; });
  entry.share = Entry::share_among(count);
  each([&](IndexId index) { visit(index, entry); });
}

std::vector<Removals::Removal> Removals::decode(Bytes payload) {
  std::vector<Removal> removals;
  Removal removal{};
  for (ByteReader reader(payload); !reader.at_end();) {
    const uint64_t head = reader.varint();
    removal.id = removal.id + from_zigzag(head >> 1);
    if ((head & 1) != 0) {
      removal.index = IndexId{reader.varint()};
      removal.priority = reader.read<uint8_t>();
    }
    removals.push_back(removal);
  }
  return removals;
}

std::vector<Entry> as_entries(Bytes bytes) {
  std::vector<Entry> entries(bytes.size() / sizeof(Entry));
  put_bytes(reinterpret_cast<char*>(entries.data()),
            bytes.substr(0, entries.size() * sizeof(Entry)));
  return entries;
}

}  // namespace waybill::storage
