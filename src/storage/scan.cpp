#include "storage/scan.hpp"

namespace waybill::storage {
namespace {

MessageId id_before(MessageId id) {
  return MessageId{std::to_underlying(id) - 1};
}

}  // namespace

Scan::Scan(QueueIndex& index, bool sees_returns) : index_(index), sees_returns_(sees_returns) {
  index.scans_.push_back(*this);
}

Scan::Sight Scan::look() {
  for (const auto& lane : index_.lanes_) {
    if (const auto sight = look_in(*lane)) {
      return *sight;
    }
  }
  return {State::ended};
}

std::optional<Scan::Sight> Scan::look_in(const Lane& lane) {
  const uint8_t priority = lane.priority();
  MessageId& passed = passed_[priority];
  const Slice::Item* item = nullptr;
  if (slice_priority_ == priority && slice_->has_value()) {
    const Slice& slice = slice_->value();
    while (slice_progress_ < slice.items.size() &&
           slice.items[slice_progress_].entry.id <= passed) {
      ++slice_progress_;
    }
    // What has come back into a gap of the slice is due once the gap is passed.
    if (slice_progress_ < slice.items.size()) {
      item = &slice.items[slice_progress_];
      passed = id_before(item->entry.id);
    } else {
      passed = slice.is_last ? passed : std::max(passed, slice.end.after);
      drop_slice();
    }
  }
  if (const auto sight = look_at_returns(priority)) {
    return sight;
  }
  if (item != nullptr) {
    return Sight{State::found, item->entry, item->message};
  }
  const auto page = lane.first_reaching(passed + 1);
  if (page == lane.pages().end()) {
    return std::nullopt;
  }
  if ((*page)->stored() == nullptr && slice_priority_ != priority) {
    const Entry& entry = *std::ranges::upper_bound((*page)->entries(), passed, {}, &Entry::id);
    if (const auto content = index_.read(entry);
        content.state != QueueIndex::Content::State::cold) {
      return Sight{State::found, entry, content.message};
    }
  }
  return read_slice(priority);
}

std::optional<Scan::Sight> Scan::look_at_returns(uint8_t priority) {
  for (auto next = returns_.lower_bound({priority, {}});
       next != returns_.end() && *next <= Place(priority, passed_[priority]);
       next = returns_.erase(next)) {
    const auto [entry, is_cold] = index_.find(priority, next->second);
    if (is_cold) {
      return Sight{State::waiting};
    }
    if (entry != nullptr) {
      const auto content = index_.read(*entry);
      if (content.state != QueueIndex::Content::State::cold) {
        return Sight{State::found, *entry, content.message};
      }
      const std::span<const Entry> page = index_.page_of(priority, entry->id)->entries();
      index_.fetch(page.subspan(entry - page.data()));  // they tend to come back in runs
      return Sight{State::waiting};
    }
  }
  return std::nullopt;
}

Scan::Sight Scan::read_slice(uint8_t priority) {
  if (slice_priority_ != priority) {
    drop_slice();
    slice_priority_ = priority;
    slice_ = std::make_shared<std::optional<Slice>>();
    IndexReader::read(index_, {.priority = priority}, {priority, passed_[priority]}, SIZE_MAX,
                      [place = std::weak_ptr(slice_), weak = index_.weak_from_this()](Slice slice) {
                        if (const auto index = weak.lock(); index && !place.expired()) {
                          *place.lock() = std::move(slice);
                          index->announce();
                        }
                      });
  }
  return {State::waiting};
}

void Scan::drop_slice() {
  slice_priority_.reset();
  slice_.reset();
  slice_progress_ = 0;
}

void Scan::pass(const Entry& entry) {
  const auto priority = static_cast<uint8_t>(entry.priority);
  returns_.erase({priority, entry.id});
  passed_[priority] = std::max(passed_[priority], entry.id);
}

void Scan::rewind(uint8_t priority, MessageId id) {
  if (MessageId& passed = passed_[priority]; id <= passed) {
    passed = id_before(id);
    if (slice_priority_ == priority) {
      drop_slice();
    }
  }
}

void Scan::note_return(const Entry& entry) {
  const auto priority = static_cast<uint8_t>(entry.priority);
  if (!sees_returns_ || (entry.id > passed_[priority] && slice_priority_ != priority)) {
    return;
  }
  returns_.emplace(priority, entry.id);
  if (returns_.size() > most_returns) {
    drop_slice();
    for (const auto& [its_priority, id] : std::exchange(returns_, {})) {
      rewind(its_priority, id);
    }
  }
}

bool Scan::has_ended() const {
  return std::ranges::all_of(index_.lanes_, [&](const auto& lane) {
    const auto found = passed_.find(lane->priority());
    const Place passed(lane->priority(), found != passed_.end() ? found->second : MessageId{});
    const auto returned = returns_.lower_bound({lane->priority(), {}});
    return lane->first_reaching(passed.second + 1) == lane->pages().end() &&
           (returned == returns_.end() || *returned > passed);
  });
}

}  // namespace waybill::storage
