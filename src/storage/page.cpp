#include "storage/page.hpp"

namespace waybill::storage {
namespace {

// Up to here, a summary would take as much memory as the entries.
constexpr size_t too_few_to_store = 8;

}  // namespace

StoredPage StoredPage::summarize(Extent extent, std::span<const Entry> entries) {
  StoredPage stored{extent, entries.front().id, entries.back().id};
  for (const Entry& entry : entries) {
    stored.all.add(entry);
    if (in_journal(entry.position)) {
      stored.journaled.add(entry);
    }
    const SegmentId segment = segment_of(entry.position);
    auto usage = std::ranges::lower_bound(stored.usage, segment, {}, &Usage::segment);
    if (usage == stored.usage.end() || usage->segment != segment) {
      usage = stored.usage.insert(usage, {segment, 0});
    }
    usage->weight += entry.weight();
  }
  return stored;
}

Page::~Page() {
  memory_.bytes -= accounted_;
  set_stored(nullptr);
}

MessageId Page::first() const {
  const MessageId first = resident() > 0 ? entries_[head_].id : MessageId{UINT64_MAX};
  return stored_ ? std::min(first, stored_->first) : first;
}

MessageId Page::last() const {
  const MessageId last = resident() > 0 ? entries_.back().id : MessageId{};
  return stored_ ? std::max(last, stored_->last) : last;
}

Entry* Page::find(MessageId id) {
  const std::span<Entry> all = entries();
  const auto found = std::ranges::lower_bound(all, id, {}, &Entry::id);
  return found != all.end() && found->id == id ? &*found : nullptr;
}

// Entries come back to the front and leave from it, so that is the side which moves.
void Page::insert(const Entry& entry) {
  if (head_ == 0) {
    head_ = std::max<size_t>(resident() / 2, 1);
    entries_.insert(entries_.begin(), head_, Entry{});
    account();
  }
  const auto begin = entries_.begin() + head_;
  const auto after = std::ranges::lower_bound(begin, entries_.end(), entry.id, {}, &Entry::id);
  *std::move(begin, after, begin - 1) = entry;
  --head_;
  earliest_expiry = std::min(earliest_expiry, entry.expires());
}

void Page::erase(const Entry* entry) {
  const auto at = entries_.begin() + (entry - entries_.data());
  std::move_backward(entries_.begin() + head_, at, at + 1);
  pop();
}

void Page::assign(std::vector<Entry> entries) {
  entries_ = std::move(entries);
  head_ = 0;
  account();
}

void Page::set_stored(std::unique_ptr<StoredPage> stored) {
  memory_.stored_pages += (stored ? 1 : 0) - (stored_ ? 1 : 0);
  stored_ = std::move(stored);
}

void Page::make_due() {
  unlink();
  memory_.due.push_back(*this);
}

void Page::make_room() {
  if (head_ > 0 && head_ >= resident()) {
    entries_.erase(entries_.begin(), entries_.begin() + std::exchange(head_, 0));
  } else {
    entries_.reserve(std::max<size_t>(2 * entries_.capacity(), 2));
    account();
  }
}

void Page::account() {
  const bool counts = entries_.capacity() > too_few_to_store;
  const size_t bytes = counts ? entries_.capacity() * sizeof(Entry) : 0;
  memory_.bytes += bytes - std::exchange(accounted_, bytes);
  if (!counts) {
    unlink();
  } else if (!is_linked()) {
    memory_.resident.push_back(*this);
  }
}

}  // namespace waybill::storage
