#include "storage/index_reader.hpp"

namespace waybill::storage {
namespace {

// Nothing comes after it.
constexpr Cursor last_cursor{0, MessageId{UINT64_MAX}};

std::pair<int, MessageId> rank_of(const Cursor& cursor) {
  return {-cursor.priority, cursor.after};
}

std::vector<Entry> select(std::vector<Entry> entries, const Wanted& wanted, Cursor from) {
  const auto rank = [](const Entry& entry) { return rank_of(Cursor::behind(entry)); };
  std::erase_if(entries, [&](const Entry& entry) {
    return rank(entry) <= rank_of(from) ||
           !wanted.includes_any(entry.id, entry.id, in_journal(entry.position));
  });
  if (!std::ranges::is_sorted(entries, {}, rank)) {
    std::ranges::sort(entries, {}, rank);
  }
  return entries;
}

Page* next_page(const Lane& lane, const Wanted& wanted, Cursor from) {
  if (lane.priority() > from.priority ||
      wanted.priority.value_or(lane.priority()) != lane.priority()) {
    return nullptr;
  }
  const MessageId first = lane.priority() == from.priority ? from.after + 1 : MessageId{};
  const auto page = std::find_if(lane.first_reaching(first), lane.pages().end(), [&](auto& each) {
    const StoredPage* stored = each->stored();
    const bool are_journaled =
        stored != nullptr && stored->journaled.count == stored->all.count && each->resident() == 0;
    return wanted.includes_any(std::max(first, each->first()), each->last(), are_journaled);
  });
  return page != lane.pages().end() ? page->get() : nullptr;
}

// It reads nothing, but takes its turn at the worker so that the reply is late.
void give_entries(Core& core, std::span<const Entry> entries, Cursor end, IndexReader::Reply done) {
  Slice slice{.end = end, .is_last = end.after == last_cursor.after};
  for (const Entry& entry : entries) {
    slice.items.push_back({entry});
  }
  core.reads.run(
      0, [](const SegmentReader& /*reader*/) { return Result<Fetched>(); },
      [slice = std::move(slice), done = std::move(done)](const auto& /*nothing*/) mutable {
        done(std::move(slice));
      });
}

// Points the items that were not in memory at their messages. False if a record has moved or gone
// meanwhile: that one is not damaged, and the caller must come back for it.
bool fill_in(Slice& slice, const Fetched& fetched, Logs& logs) {
  const auto position_of = [](const Fetched::Item& one) { return one.extent.position; };
  for (Slice::Item& item : slice.items) {
    if (!item.message.empty()) {
      continue;
    }
    const Position position = item.entry.position;
    const char* record = std::ranges::lower_bound(fetched.items, position, {}, position_of)->record;
    if (record != nullptr) {
      item.message = PublishRecord::message_of(payload_of(record, item.entry.size));
    } else if (!logs.of(position).segments().contains(segment_of(position))) {
      return false;
    }
  }
  return true;
}

}  // namespace

bool Wanted::includes_any(MessageId first, MessageId last, bool are_journaled) const {
  const auto listed = std::ranges::lower_bound(also, first);
  return first < all_below || (!are_journaled && first < transient_below) ||
         (listed != also.end() && *listed <= last);
}

void IndexReader::read(QueueIndex& index, const Wanted& wanted, Cursor from, size_t most,
                       Reply done) {
  Core& core = index.core_;
  std::vector<Entry> held;
  Page* page = nullptr;
  if (wanted.held) {
    core.holds.for_each([&](const Holds::Hold& hold) {
      if (hold.index == &index &&
          !std::ranges::binary_search(wanted.aside, hold.entry.id, {}, &Entry::id)) {
        held.push_back(hold.entry);
      }
    });
  } else if (from.after != last_cursor.after) {
    for (auto lane = index.lanes_.begin(); page == nullptr && lane != index.lanes_.end(); ++lane) {
      page = next_page(**lane, wanted, from);
    }
  }
  if (page == nullptr) {
    read_messages(core, select(wanted.held ? held : wanted.aside, wanted, from), from, last_cursor,
                  most, std::move(done));
    return;
  }
  // Those that are aside may leave while the page is read, and are then no longer safe to read.
  const bool is_at_hand = page->stored() == nullptr;
  if (!is_at_hand && !select(wanted.aside, wanted, from).empty()) {
    core.pager.load(*page, [from, done] { done({.end = from}); });
    return;
  }
  const auto go_on = [&core, wanted, from, most, done](Page* same, PageContent content) {
    Cursor end = from;
    if (same != nullptr) {
      std::ranges::copy(same->entries(), std::back_inserter(content.entries));
      end = {same->lane().priority(), same->last()};
      std::ranges::copy_if(
          wanted.aside, std::back_inserter(content.entries),
          [&](const Entry& entry) { return rank_of(Cursor::behind(entry)) <= rank_of(end); });
    }
    read_messages(core, select(std::move(content.entries), wanted, from), from, end, most, done);
  };
  if (!is_at_hand) {
    core.pager.read(*page, go_on);
  } else {
    go_on(page, {});
  }
}

void IndexReader::read_messages(Core& core, std::span<const Entry> entries, Cursor from, Cursor end,
                                size_t most, Reply done) {
  if (most == 0) {
    give_entries(core, entries, end, std::move(done));
    return;
  }
  size_t count = 0;
  size_t bytes = 0;
  for (; count < std::min(entries.size(), most) && bytes < 2 * core.limits.block_size; ++count) {
    bytes += entries[count].size;
  }
  Slice slice{.end = count < entries.size() ? Cursor::behind(entries[count - 1]) : end};
  slice.is_last = slice.end.after == last_cursor.after;
  char* to = slice.copied.reserve(bytes);
  std::vector<Extent> cold;
  for (const Entry& entry : entries.first(count)) {
    Slice::Item& item = slice.items.emplace_back(Slice::Item{entry});
    if (const char* record = core.logs.of(entry.position).find(entry.position)) {
      const Bytes message = PublishRecord::message_of(payload_of(record, entry.size));
      item.message = Bytes(to, message.size());
      to = put_bytes(to, message);
    } else {
      cold.push_back(entry.extent());
    }
  }
  core.reads.run(
      bytes,
      [cold = std::move(cold)](const SegmentReader& reader) {
        return cold.empty() ? Fetched() : reader.fetch(cold);
      },
      [&core, slice = std::move(slice), from,
       done = std::move(done)](Result<Fetched> fetched) mutable {
        if (fetched && fill_in(slice, *fetched, core.logs)) {
          slice.fetched = std::move(*fetched);
          done(std::move(slice));
        } else {
          done({.end = from});
        }
      });
}

}  // namespace waybill::storage
