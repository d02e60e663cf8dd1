#include "engine/duplicate_filter.hpp"

#include "base/log.hpp"

namespace waybill::engine {
namespace {

using Sighting = DuplicateFilter::Sighting;
using State = storage::QueueIndex::Content::State;

static_assert(sizeof(Sighting) == 48);

// Different contents that are counted at once. Past it, those that came only once are let go.
constexpr size_t most_counted = 50'000;

Bytes bytes_of(std::span<const Sighting> sightings) {
  return {reinterpret_cast<const char*>(sightings.data()), sightings.size_bytes()};
}

Time time_of(const Sighting& sighting) {
  return Time(Duration(sighting.time_ms));
}

}  // namespace

DuplicateFilter::DuplicateFilter(storage::Store& store, Clock& clock,
                                 const DuplicateSettings& settings,
                                 std::function<void()> on_progress)
    : store_(store),
      clock_(clock),
      settings_(settings),
      page_size_(store.limits().page_entries / 2),
      on_progress_(std::move(on_progress)),
      index_(store.open_index(index_id, true, *this)),
      tidy_timer_(clock, [this] { tidy(); }) {
  store.journal().carry(Seat::duplicates, *this);
}

void DuplicateFilter::start() {
  first_of_run_ = store_.next_id();
  take_in_pages();
  tidy();
}

void DuplicateFilter::write(Buffer& out, bool everything, storage::Ticket /*batch*/) {
  const auto changed = std::exchange(changed_from_, std::nullopt);
  if (changed || (everything && !open_.empty())) {
    const size_t from = everything ? 0 : changed.value();
    out.append_varint(from);
    out.append(bytes_of(std::span(open_).subspan(from)));
  }
}

void DuplicateFilter::restore(Bytes written) {
  ByteReader reader(written);
  open_.resize(std::min<size_t>(reader.varint(), open_.size()));
  while (!reader.at_end()) {
    open_keys_.insert(open_.emplace_back(reader.read<Sighting>()).key[0]);
  }
}

// A message that was not on disk went with its process, so its copy is wanted.
bool DuplicateFilter::counts(const Sighting& sighting) const {
  return time_of(sighting) + settings_.window > clock_.now() &&
         (sighting.lasting || sighting.origin >= first_of_run_);
}

std::shared_ptr<DuplicateFilter::Lookup> DuplicateFilter::look_up(const Key& key) {
  std::weak_ptr<Lookup>& known = lookups_[key];
  auto lookup = known.lock();
  if (!lookup) {
    known = lookup = std::make_shared<Lookup>(*this, key);
    search(*lookup);
    if (!lookup->done_) {
      waiting_.push_back(lookup);
    }
  }
  return lookup;
}

void DuplicateFilter::search(Lookup& lookup) {
  if (!lookup.below_) {
    if (index_->ready().count > 0) {
      return;
    }
    lookup.below_ = fingerprints_.end_page();
    if (open_keys_.contains(lookup.key_[0])) {
      search_in(bytes_of(open_), lookup);
    }
  }
  while (!lookup.done_) {
    const auto page = fingerprints_.newest_below(lookup.below_.value(), lookup.key_[0]);
    if (!page) {
      lookup.done_ = true;
      break;
    }
    const storage::Entry entry =
        store_.holds()[pages_[*page - fingerprints_.first_page()].hold].entry;
    const auto content = index_->read(entry);
    if (content.state == State::cold) {
      index_->fetch({&entry, 1});
      break;
    }
    lookup.below_ = page;
    search_in(content.message, lookup);
  }
}

void DuplicateFilter::search_in(Bytes page, Lookup& lookup) const {
  for (; !page.empty() && !lookup.done_; page.remove_suffix(sizeof(Sighting))) {
    const char* at = page.data() + page.size() - sizeof(Sighting);
    if (load<uint64_t>(at) != lookup.key_[0] || load<Key>(at) != lookup.key_) [[likely]] {
      continue;
    }
    const auto sighting = load<Sighting>(at);
    if (sighting.withdrawn) {
      lookup.withdrawn_.push_back(sighting.origin);
    } else if (counts(sighting)) {
      lookup.done_ = true;
      lookup.last_ = sighting;
      lookup.last_->withdrawn = std::ranges::count(lookup.withdrawn_, sighting.origin) > 0;
    }
  }
}

void DuplicateFilter::index_ready() {
  take_in_pages();
  std::erase_if(waiting_, [&](const std::weak_ptr<Lookup>& waiting) {
    const auto lookup = waiting.lock();
    if (lookup) {
      search(*lookup);
    }
    return !lookup || lookup->done_;
  });
  on_progress_();
}

void DuplicateFilter::remember(const Key& key, uint64_t body, int64_t version, MessageId origin,
                               bool lasting) {
  const uint64_t now = milliseconds_of(clock_.now());
  const Sighting sighting{key, body, version, origin, now, lasting, false};
  lookups_.at(key).lock()->last_ = sighting;
  add(sighting);
}

void DuplicateFilter::withdraw(const Key& key, MessageId origin) {
  if (const auto found = lookups_.find(key); found != lookups_.end()) {
    const auto lookup = found->second.lock();
    lookup->withdrawn_.push_back(origin);
    if (lookup->last_ && lookup->last_->origin == origin) {
      lookup->last_->withdrawn = true;
    }
  }
  const uint64_t now = milliseconds_of(clock_.now());
  add({.key = key, .origin = origin, .time_ms = now, .withdrawn = true});
  store_.journal().note_rider();
}

void DuplicateFilter::add(const Sighting& sighting) {
  changed_from_ = changed_from_.value_or(open_.size());
  open_.push_back(sighting);
  open_keys_.insert(sighting.key[0]);
  tidy_timer_.start_within(1min);
  if (open_.size() >= page_size_) {
    const Bytes page = bytes_of(open_);
    const storage::Store::Destination destination{index_.get(), storage::never, 0};
    put_bytes(store_.append({&destination, 1}, true, page.size(), 0).message, page);
    clear_open();
    take_in_pages();
  }
}

void DuplicateFilter::clear_open() {
  open_.clear();
  open_keys_.clear();
  changed_from_ = 0;
}

// A page is held from then on, so that its entry is always at hand.
void DuplicateFilter::take_in_pages() {
  const size_t most_pages =
      std::min<size_t>(settings_.capacity / page_size_ + 1, Fingerprints::most_pages - 1);
  while (const storage::Entry* entry = index_->front()) {
    const auto content = index_->read(*entry);
    if (content.state == State::cold) {
      index_->fetch_front();
      return;
    }
    fingerprints_.add_page();
    Time newest;
    for (ByteReader reader(content.message); !reader.at_end();) {
      const auto sighting = reader.read<Sighting>();
      fingerprints_.add(sighting.key[0]);
      newest = std::max(newest, time_of(sighting));
    }
    pages_.push_back({index_->hold(index_->pop()), newest});
    if (pages_.size() > most_pages) {
      if (pages_.front().newest + settings_.window > clock_.now() &&
          !std::exchange(overflowing_, true)) {
        log_warning(
            "the duplicate filter has its {} ids, so it forgets them before their window ends; "
            "raise duplicates.capacity",
            settings_.capacity);
      }
      drop_first_page();
    }
  }
}

void DuplicateFilter::drop_first_page() {
  index_->discard(index_->take(pages_.front().hold));
  pages_.pop_front();
  fingerprints_.drop_first_page();
}

void DuplicateFilter::tidy() {
  const Time oldest = clock_.now() - settings_.window;
  while (!pages_.empty() && pages_.front().newest <= oldest) {
    drop_first_page();
    overflowing_ = false;
  }
  if (!open_.empty() && time_of(open_.back()) <= oldest) {
    clear_open();
  }
  repeats_ = {};
  if (!empty()) {
    tidy_timer_.start(1min);
  }
}

bool DuplicateFilter::admit_identical(const Key& content) {
  // Each round lets the rarer half go, so a content that floods stays counted.
  for (uint64_t rare = 1; repeats_.size() > (rare == 1 ? most_counted : most_counted / 2);
       rare *= 2) {
    erase_if(repeats_, [&](const auto& item) { return item.second <= rare; });
  }
  tidy_timer_.start_within(1min);
  return ++repeats_[content] <= settings_.identical_a_minute;
}

bool DuplicateFilter::note_copy(const Sighting& original) {
  return !admit_identical({std::to_underlying(original.origin), 0});
}

}  // namespace waybill::engine
