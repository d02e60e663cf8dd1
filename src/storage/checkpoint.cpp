#include "storage/checkpoint.hpp"

#include "storage/queue_index.hpp"

namespace waybill::storage {
namespace {

// After the first fields, the state is a series of items, each behind its tag. Stored pages of a
// lane come in order, and all before the first entry.
enum class Tag : uint8_t { index, page, entry };

void encode_page(Buffer& out, const Page& page) {
  const StoredPage& stored = *page.stored();
  out.append_value(Tag::page);
  out.append_value(page.lane().priority());
  out.append_value(stored.extent.position);
  out.append_varint(stored.extent.size);
  out.append_value(stored.first);
  out.append_varint(std::to_underlying(stored.last) - std::to_underlying(stored.first));
  out.append_varint(stored.journaled.count);
  out.append_varint(stored.journaled.body_bytes);
  out.append_varint(never_ms - milliseconds_of(page.earliest_expiry));
  for (const auto& [segment, weight] : stored.usage) {
    if (in_journal(segment)) {
      out.append_varint(std::to_underlying(segment));
      out.append_varint(weight);
    }
  }
  out.append_varint(0);
}

struct DecodedPage {
  uint8_t priority = 0;
  Time earliest_expiry;
  StoredPage stored;
};

DecodedPage decode_page(ByteReader& in) {
  DecodedPage page{in.read<uint8_t>()};
  StoredPage& stored = page.stored;
  stored.extent = {in.read<Position>(), static_cast<uint32_t>(in.varint())};
  stored.first = in.read<MessageId>();
  stored.last = stored.first + in.varint();
  stored.journaled = {in.varint(), in.varint()};
  stored.all = stored.journaled;
  page.earliest_expiry = Time(Duration(never_ms - in.varint()));
  while (const auto segment = static_cast<uint32_t>(in.varint())) {
    stored.usage.push_back({SegmentId{segment}, in.varint()});
  }
  return page;
}

}  // namespace

Buffer Checkpoint::encode(Core& core, bool final) {
  Buffer out;
  out.append_value(core.next_id);
  out.append_value(core.uncertain_below);
  out.append_value(static_cast<uint8_t>(final));

  const QueueIndex* named = nullptr;
  const auto name = [&](const QueueIndex& index) {
    if (std::exchange(named, &index) != &index) {
      out.append_value(Tag::index);
      out.append_varint(std::to_underlying(index.id()));
    }
  };
  const auto add_entry = [&](const QueueIndex& index, const Entry& entry) {
    if (index.is_durable() && in_journal(entry.position)) {
      name(index);
      out.append_value(Tag::entry);
      out.append_value(entry);
    }
  };

  for (const QueueIndex& index : core.indexes) {
    if (!index.is_durable() || index.ready().count == 0) {
      continue;
    }
    index.for_each_page([&](const Page& page) {
      if (page.stored() != nullptr && page.stored()->journaled.count > 0) {
        name(index);
        encode_page(out, page);
      }
    });
    index.for_each_page([&](Page& page) {
      for (const Entry& entry : page.entries()) {
        add_entry(index, entry);
      }
    });
  }
  core.holds.for_each([&](const Holds::Hold& hold) { add_entry(*hold.index, hold.entry); });
  return out;
}

bool Checkpoint::restore(Core& core, Bytes state, const IndexFinder& find_index) {
  ByteReader in(state);
  core.next_id = in.read<MessageId>();
  core.uncertain_below = in.read<MessageId>();
  const bool final = in.read<uint8_t>() != 0;

  QueueIndex* index = nullptr;
  while (!in.at_end()) {
    const auto tag = in.read<Tag>();
    if (tag == Tag::index) {
      index = find_index(IndexId{in.varint()});
    } else if (tag == Tag::entry) {
      const auto entry = in.read<Entry>();
      if (index != nullptr) {
        core.retain(entry);
        index->put_back(entry);
      }
    } else if (DecodedPage decoded = decode_page(in); index != nullptr) {
      const StoredPage& stored = decoded.stored;
      core.logs.journal.retain(stored.extent.position, stored.extent.size);
      for (const auto& [segment, weight] : stored.usage) {
        core.logs.journal.add_live(segment, static_cast<int64_t>(weight));
      }
      index->ready_ += stored.all;
      index->next_expiry_ = std::min(index->next_expiry_, decoded.earliest_expiry);
      Page& page = index->lane(decoded.priority).add_page(nullptr);
      page.earliest_expiry = decoded.earliest_expiry;
      page.set_stored(std::make_unique<StoredPage>(std::move(decoded.stored)));
    }
  }
  ensure(in.ok());
  return final;
}

}  // namespace waybill::storage
