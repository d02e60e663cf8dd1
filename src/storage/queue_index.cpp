#include "storage/queue_index.hpp"

#include "base/log.hpp"
#include "storage/scan.hpp"

namespace waybill::storage {
namespace {

// Scattered expiries in a long backlog would have every page rewritten all the time. A page that
// was read only to be swept rests this long for each page of its lane.
constexpr Duration sweep_rest_a_page = 2ms;

}  // namespace

QueueIndex::QueueIndex(Core& core, IndexId id, bool durable, Listener& listener)
    : core_(core), listener_(listener), id_(id), durable_(durable) {}

QueueIndex::~QueueIndex() {
  clear();
  if (held_ > 0) {
    core_.holds.for_each([&](Holds::Hold& hold) {
      if (hold.index == this) {
        core_.release(hold.entry);
        hold.index = nullptr;
      }
    });
  }
}

Lane& QueueIndex::find_lane(uint8_t priority) {
  const auto place = std::ranges::lower_bound(lanes_, priority, std::greater(), &Lane::priority);
  if (place != lanes_.end() && (*place)->priority() == priority) {
    return **place;
  }
  if (!is_linked()) {
    core_.indexes.push_back(*this);
  }
  return **lanes_.insert(place, std::make_unique<Lane>(*this, priority, core_.pager.memory(),
                                                       core_.limits.page_entries));
}

void QueueIndex::count_in(const Entry& entry) {
  ready_.add(entry);
  core_.retain(entry);
}

void QueueIndex::count_out(const Entry& entry) {
  ready_.remove(entry);
  core_.release(entry);
}

void QueueIndex::put_back(const Entry& entry) {
  if (lane(entry.priority).insert(entry)) {
    ready_.add(entry);
    next_expiry_ = std::min(next_expiry_, entry.expires());
    for (Scan& scan : scans_) {
      scan.note_return(entry);
    }
  } else {
    core_.release(entry);  // a rebuilt page has it already
  }
}

QueueIndex::Content QueueIndex::read_fetched(const Entry& entry) {
  const auto record = core_.read_ahead.find(entry.position);
  if (!record) {
    return {Content::State::cold};
  }
  if (*record == nullptr) {
    log_error("message {} is lost: its record at {} is damaged", std::to_underlying(entry.id),
              core_.reads.reader().describe(entry.position));
    return {Content::State::damaged};
  }
  return {Content::State::ready, PublishRecord::message_of(payload_of(*record, entry.size))};
}

void QueueIndex::fetch(std::span<const Entry> entries) {
  if (std::exchange(fetching_, true)) {
    return;
  }
  // Read more while all that was read gets used, and little once some was dropped unused.
  const size_t most = core_.limits.block_size;
  const bool all_used = entries.front().id > fetched_up_to_;
  fetch_size_ = std::clamp<size_t>(all_used ? 2 * size_t{fetch_size_} : 0, most / 32, most);

  std::vector<Extent> extents;
  size_t bytes = 0;
  for (const Entry& entry : entries) {
    bytes += entry.size;
    if (bytes > fetch_size_ && !extents.empty()) {
      break;
    }
    if (core_.logs.of(entry.position).find(entry.position) == nullptr) {
      extents.push_back(entry.extent());
      fetched_up_to_ = entry.id;
    }
  }
  core_.read_ahead.fetch(std::move(extents), [weak = weak_from_this()] {
    if (const auto index = weak.lock()) {
      index->fetching_ = false;
      index->announce();
    }
  });
}

std::vector<Entry> QueueIndex::take_expired(Time now, size_t limit) {
  std::vector<Page*> due;
  next_expiry_ = never;
  for_each_page([&](Page& page) {
    if (page.earliest_expiry <= now) {
      due.push_back(&page);
    } else {
      next_expiry_ = std::min(next_expiry_, page.earliest_expiry);
    }
  });
  // So that after a pause they go in about the order in which they would have.
  std::ranges::stable_sort(due, {}, &Page::earliest_expiry);
  std::vector<Entry> expired;
  for (Page* page : due) {
    if (page->stored() != nullptr) {
      load_for_sweep(*page);  // which brings next_expiry_ back
      break;
    }
    if (expired.size() < limit) {
      sweep(*page, now, expired);
    }
    if (page->empty()) {
      page->lane().remove(*page);
    } else {
      next_expiry_ = std::min(next_expiry_, page->earliest_expiry);
    }
  }
  return expired;
}

void QueueIndex::sweep(Page& page, Time now, std::vector<Entry>& expired) {
  std::vector<Entry> kept;
  page.earliest_expiry = never;
  for (const Entry& entry : page.entries()) {
    if (entry.expires() <= now) {
      ready_.remove(entry);
      expired.push_back(entry);
    } else {
      page.earliest_expiry = std::min(page.earliest_expiry, entry.expires());
      kept.push_back(entry);
    }
  }
  page.assign(std::move(kept));
  const Lane& lane = page.lane();
  if (&page == loaded_for_sweep_.lock().get() && &page != &lane.front() && !page.empty()) {
    loaded_for_sweep_.reset();
    const Time rested = now + sweep_rest_a_page * static_cast<int64_t>(lane.pages().size());
    page.earliest_expiry = std::max(page.earliest_expiry, rested);
    page.make_due();
  }
}

void QueueIndex::load_for_sweep(Page& page) {
  if (std::exchange(loading_for_sweep_, true)) {
    return;
  }
  core_.pager.read(page, [weak = weak_from_this()](Page* same, PageContent content) {
    if (const auto index = weak.lock()) {
      if (same != nullptr) {
        index->loaded_for_sweep_ = same->weak_from_this();
        index->core_.pager.install(*same, std::move(content));
      }
      index->loading_for_sweep_ = false;
      index->next_expiry_ = Time();
      index->announce();
    }
  });
}

void QueueIndex::record_purge() {
  if (durable_ && ready_.count > 0) {
    // A replay cannot tell which entries were held, so the record names them.
    Buffer payload;
    payload.append_value(id_);
    core_.holds.for_each([&](const Holds::Hold& hold) {
      if (hold.index == this && in_journal(hold.entry.position)) {
        payload.append_value(hold.entry);
      }
    });
    core_.journal.append(RecordType::purge, payload.view());
  }
}

uint64_t QueueIndex::purge() {
  const uint64_t count = ready_.count;
  record_purge();
  clear();
  return count;
}

std::shared_ptr<QueueIndex> QueueIndex::purge_into(Listener& listener) {
  record_purge();
  auto heir = std::make_shared<QueueIndex>(core_, id_, false, listener);
  core_.indexes.push_back(*heir);
  heir->lanes_.swap(lanes_);
  heir->ready_ = ready_;
  for (const auto& lane : heir->lanes_) {
    lane->hand_to(*heir);
  }
  clear();
  return heir;
}

Page* QueueIndex::page_of(uint8_t priority, MessageId id) const {
  const auto lane = std::ranges::find(lanes_, priority, &Lane::priority);
  return lane != lanes_.end() ? (*lane)->page_of(id) : nullptr;
}

QueueIndex::Found QueueIndex::find(uint8_t priority, MessageId id) {
  Page* page = page_of(priority, id);
  const Entry* entry = page != nullptr ? page->find(id) : nullptr;
  if (entry != nullptr || page == nullptr || page->stored() == nullptr) {
    return {entry};
  }
  if (!std::exchange(page->loading, true)) {
    load_page_of(priority, id, [asked = page->weak_from_this(), weak = weak_from_this()] {
      if (const auto same = asked.lock()) {
        same->loading = false;
      }
      if (const auto index = weak.lock()) {
        index->announce();
      }
    });
  }
  return {.is_cold = true};
}

bool QueueIndex::may_have(uint8_t priority, MessageId id) const {
  Page* page = page_of(priority, id);
  return page != nullptr && (page->stored() != nullptr || page->find(id) != nullptr);
}

std::optional<Entry> QueueIndex::extract(uint8_t priority, MessageId id) {
  Page* page = page_of(priority, id);
  const Entry* found = page != nullptr ? page->find(id) : nullptr;
  if (found == nullptr) {
    return std::nullopt;
  }
  const Entry entry = *found;
  ready_.remove(entry);
  page->erase(found);
  if (page->empty() && page->lane().pages().size() > 1) {
    page->lane().remove(*page);
  }
  return entry;
}

bool QueueIndex::load_page_of(uint8_t priority, MessageId id, std::function<void()> done) {
  Page* page = page_of(priority, id);
  if (page == nullptr || page->stored() == nullptr) {
    return false;
  }
  core_.pager.load(*page, std::move(done));
  return true;
}

uint64_t QueueIndex::count_at(uint8_t priority) const {
  uint64_t count = 0;
  if (const auto lane = std::ranges::find(lanes_, priority, &Lane::priority);
      lane != lanes_.end()) {
    for (const auto& page : (*lane)->pages()) {
      count += page->resident() + (page->stored() != nullptr ? page->stored()->all.count : 0);
    }
  }
  return count;
}

void QueueIndex::clear() {
  for_each_page([&](Page& page) {
    for (const Entry& entry : page.entries()) {
      core_.release(entry);
    }
    if (page.stored() != nullptr) {
      core_.pager.release_stored(*page.stored());
    }
  });
  for (Scan& scan : scans_) {
    scan.drop_slice();
  }
  lanes_.clear();
  ready_ = {};
  next_expiry_ = never;
}

}  // namespace waybill::storage
