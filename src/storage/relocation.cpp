#include "storage/relocation.hpp"

#include "storage/queue_index.hpp"

namespace waybill::storage {
namespace {

constexpr size_t max_victims = 64;
constexpr size_t max_moves = 32768;  // bounds a round's memory
constexpr uint32_t young_segments = 3;
// A round may miss an entry by chance. A record that cannot be read is missed by all of them.
constexpr int most_fruitless_rounds = 3;
constexpr Duration first_patience = 1s;
constexpr Duration most_patience = 10min;

}  // namespace

// Adds victims, and returns the bytes that they would give back.
uint64_t Relocation::choose(Log& log) {
  const Duration now = core_.environment.clock.uptime();
  const uint32_t newest = std::to_underlying(segment_of(log.end()));
  uint64_t gain = 0;
  uint64_t to_copy = 0;
  for (auto& [id, segment] : log.segments()) {
    const auto live = static_cast<uint64_t>(segment.live);
    // A segment that is being drained will soon be free at no cost.
    const bool still = std::exchange(segment.live_when_seen, segment.live) == segment.live;
    const bool sparse = live > 0 && live < segment.on_disk / (still ? 2 : 8);
    const bool old = std::to_underlying(id) + young_segments <= newest;
    const bool rested = now >= segment.retry_at || segment.live <= segment.live_when_tried / 2;
    if (sparse && old && rested && victims_.size() < max_victims &&
        to_copy < core_.limits.segment_size / 2) {
      victims_.insert(id);
      to_copy += live;
      gain += segment.on_disk - live;
    }
  }
  return gain;
}

void Relocation::consider(bool disk_is_low) {
  if (!victims_.empty() || core_.journal.is_stalled() || empties_spill_) {
    return;
  }
  const uint64_t gain = choose(core_.logs.journal) + choose(core_.logs.spill);
  if (victims_.empty() || (!disk_is_low && gain < core_.limits.segment_size)) {
    victims_.clear();
    return;
  }
  find_pages();
  uint64_t rewritten = 0;
  for (const auto& page : pages_) {
    rewritten += page.lock()->stored()->extent.size;
  }
  if (rewritten > gain) {  // it will pay when more segments can share those pages' cost
    victims_.clear();
    pages_.clear();
    return;
  }
  start_round();
}

void Relocation::choose_from_spill() {
  uint64_t to_copy = 0;
  for (const auto& [id, segment] : core_.logs.spill.segments()) {
    if (segment.live == 0 || to_copy >= core_.limits.segment_size / 2) {
      continue;
    }
    auto& [live, fruitless_rounds] = progress_[id];
    if (std::exchange(live, segment.live) != segment.live) {
      fruitless_rounds = 0;
    } else if (fruitless_rounds < most_fruitless_rounds) {
      ++fruitless_rounds;
    }
    if (fruitless_rounds < most_fruitless_rounds) {
      victims_.insert(id);
      to_copy += segment.live;
    }
  }
}

bool Relocation::empty_spill() {
  empties_spill_ = true;
  while (victims_.empty() && core_.logs.journal.unwritten() <= core_.limits.most_unwritten()) {
    choose_from_spill();
    if (victims_.empty()) {
      return true;
    }
    find_pages();
    start_round();
  }
  return false;
}

void Relocation::start_round() {
  for_each_resident([&](const Entry& entry) { mark(entry); });
  mark_pages();
}

bool Relocation::touches_victims(const StoredPage& stored) const {
  return is_victim(stored.extent.position) ||
         std::ranges::any_of(stored.usage,
                             [&](const auto& usage) { return victims_.contains(usage.segment); });
}

void Relocation::for_each_resident(const std::function<void(Entry&)>& visit) {
  for (const QueueIndex& index : core_.indexes) {
    index.for_each_page(
        [&](Page& page) { std::ranges::for_each(page.entries(), std::ref(visit)); });
  }
  core_.holds.for_each([&](Holds::Hold& hold) { visit(hold.entry); });
}

void Relocation::find_pages() {
  for (const QueueIndex& index : core_.indexes) {
    index.for_each_page([&](Page& page) {
      if (page.stored() != nullptr && touches_victims(*page.stored())) {
        pages_.push_back(page.weak_from_this());
      }
    });
  }
}

void Relocation::mark(const Entry& entry) {
  if (!is_victim(entry.position) ||
      (moves_.size() >= max_moves && !moves_.contains(entry.position))) {
    return;
  }
  // What the spill has in memory is not on disk to be read, and may never need to be.
  if (empties_spill_ || in_journal(entry.position) ||
      core_.logs.spill.find(entry.position) == nullptr) {
    Move& move = moves_[entry.position];
    move.size = entry.size;
    ++move.references;
  }
}

std::shared_ptr<Page> Relocation::take_page() {
  while (!pages_.empty()) {
    auto page = pages_.back().lock();
    pages_.pop_back();
    if (page && page->stored() != nullptr) {
      return page;
    }
  }
  return nullptr;
}

void Relocation::mark_pages() {
  if (const auto page = take_page()) {
    core_.pager.read(*page, [this](Page* /*same*/, const PageContent& content) {
      for (const Entry& entry : content.entries) {
        mark(entry);
      }
      mark_pages();
    });
    return;
  }
  spare_dense_victims();
  copy(Position{});
}

// Shared records count for less than they take once some of their queues have moved on.
void Relocation::spare_dense_victims() {
  for (const SegmentId id : victims_) {
    const auto begin = moves_.lower_bound(position_at(id, 0));
    const auto end = moves_.lower_bound(position_at(next(id), 0));
    uint64_t needed = 0;
    std::for_each(begin, end, [&](const auto& move) { needed += move.second.size; });
    const auto& segments = core_.logs.of(id).segments();
    if (!segments.contains(id) || (!empties_spill_ && needed > segments.at(id).on_disk / 2)) {
      moves_.erase(begin, end);
    }
  }
}

void Relocation::copy(Position from) {
  std::vector<Extent> slice;
  size_t bytes = 0;
  for (auto move = moves_.lower_bound(from);
       move != moves_.end() && bytes < core_.limits.block_size; ++move) {
    const Extent extent{move->first, move->second.size};
    if (const char* record = core_.logs.spill.find(extent.position)) {
      append_copy(extent, record);
    } else {
      slice.push_back(extent);
      bytes += extent.size;
    }
  }
  if (slice.empty() || core_.journal.is_stalled()) {
    for_each_resident([&](Entry& entry) { patch(entry); });
    find_pages();
    patch_pages();
    return;
  }
  core_.reads.run(
      bytes, [slice](const SegmentReader& reader) { return reader.fetch(slice); },
      [this, after = slice.back().position + 1](const Result<Fetched>& fetched) {
        for (const auto& [extent, record] :
             fetched ? fetched->items : std::vector<Fetched::Item>()) {
          if (record != nullptr) {
            append_copy(extent, record);
          }
        }
        copy(after);
      });
}

void Relocation::append_copy(Extent extent, const char* record) {
  const Extent moved =
      core_.pager.append_retained(empties_spill_ || in_journal(extent.position), RecordType::moved,
                                  payload_of(record, extent.size));
  moves_.at(extent.position).to = moved.position;
}

void Relocation::patch(Entry& entry) {
  const auto move = is_victim(entry.position) ? moves_.find(entry.position) : moves_.end();
  if (move != moves_.end() && move->second.to) {
    core_.release(entry);
    entry.position = move->second.to.value();
    entry.share = Entry::share_among(move->second.references);
    core_.retain(entry);
  }
}

void Relocation::patch_pages() {
  if (const auto page = take_page()) {
    core_.pager.read(*page, [this](Page* same, PageContent content) {
      if (same != nullptr && core_.pager.install(*same, std::move(content))) {
        std::ranges::for_each(same->entries(), [&](Entry& entry) { patch(entry); });
        core_.pager.store(*same);
      }
      patch_pages();
    });
    return;
  }
  finish();
}

void Relocation::finish() {
  for (const auto& [from, move] : moves_) {
    if (move.to) {
      core_.logs.of(*move.to).release(*move.to, move.size);
    }
  }
  const bool was_cut_short = moves_.size() >= max_moves;
  for (const SegmentId id : victims_) {
    auto& segments = core_.logs.of(id).segments();
    if (const auto found = segments.find(id); found != segments.end() && !was_cut_short) {
      Segment& segment = found->second;
      segment.patience = std::clamp(2 * segment.patience, first_patience, most_patience);
      segment.retry_at = core_.environment.clock.uptime() + segment.patience;
      segment.live_when_tried = segment.live;
    }
  }
  moves_.clear();
  victims_.clear();
}

}  // namespace waybill::storage
