// What a queue keeps beside its line (delayed, parked and original messages), and emptying them.
#include <set>

#include "engine/client.hpp"
#include "engine/documents.hpp"
#include "engine/remains.hpp"

namespace waybill::engine {
namespace {

// Parked messages are in a lane for each cause, so a group is counted and read without the others.
// The last lane takes the causes that find no other.
constexpr size_t most_causes = UINT8_MAX;
constexpr Bytes other_causes = "other causes";

uint8_t lane_at(size_t cause) {
  return static_cast<uint8_t>(UINT8_MAX - cause);
}

}  // namespace

Queue::Sidings& Queue::sidings() {
  if (!sidings_) {
    sidings_ = std::make_unique<Sidings>();
  }
  return *sidings_;
}

storage::QueueIndex& Queue::index(Part part) {
  if (part == Part::waiting) {
    return *index_;
  }
  auto& index = sidings().indexes.at(std::to_underlying(part) - 1);
  if (!index) {
    const storage::IndexId index_id{id() * part_count + std::to_underlying(part)};
    index = context_.store.open_index(index_id, is_stored(), *this);
  }
  return *index;
}

uint64_t Queue::count(Part part) const {
  if (report) {
    return report->parts.at(std::to_underlying(part));
  }
  const storage::QueueIndex* index = find_index(part);
  if (index == nullptr) {
    return 0;
  }
  return index->ready().count + (part == Part::waiting ? 0 : index->held());
}

uint64_t Queue::count_all() const {
  return count_ready() + count_unacknowledged() + count(Part::delayed) + count(Part::parked) +
         count(Part::original);
}

std::span<const std::string> Queue::causes() const {
  return sidings_ ? sidings_->causes : std::span<const std::string>();
}

void Queue::restore_causes(std::vector<std::string> causes) {
  if (!causes.empty()) {
    sidings().causes = std::move(causes);
  }
}

std::optional<uint8_t> Queue::find_lane_for_cause(Bytes cause) const {
  const auto found = std::ranges::find(causes(), cause);
  if (found == causes().end() && cause != other_causes) {
    return std::nullopt;
  }
  return lane_at(found != causes().end() ? found - causes().begin() : most_causes);
}

uint8_t Queue::lane_for_cause(Bytes cause) {
  if (const auto lane = find_lane_for_cause(cause)) {
    return *lane;
  }
  std::vector<std::string>& causes = sidings().causes;
  size_t place = causes.size();
  if (place == most_causes) {
    for (place = 0; place < most_causes && index(Part::parked).count_at(lane_at(place)) > 0;) {
      ++place;
    }
  }
  if (place < most_causes) {
    causes.resize(std::max(causes.size(), place + 1));
    causes[place] = cause;
    if (is_stored() && !closed_) {
      context_.define(causes_document(*this));
    }
  }
  return lane_at(place);
}

std::vector<Queue::Group> Queue::parked_groups() const {
  std::vector<Group> groups;
  if (report) {
    for (const auto& [cause, count] : report->parked) {
      groups.push_back({cause, count});
    }
  }
  const storage::QueueIndex* parked = find_index(Part::parked);
  for (size_t place = 0; parked != nullptr && place <= causes().size(); ++place) {
    const bool is_named = place < causes().size();
    if (const uint64_t count = parked->count_at(lane_at(is_named ? place : most_causes))) {
      groups.push_back({is_named ? Bytes(causes()[place]) : other_causes, count});
    }
  }
  return groups;
}

uint64_t Queue::empty_out(Part part, Bytes user, std::span<const storage::Entry> in_flight) {
  storage::QueueIndex* index = find_index(part);
  const uint64_t count = index != nullptr ? index->ready().count : 0;
  if (count + in_flight.size() > 0 && needs_contents()) {
    Remains::take(context_, *this, *index, user, in_flight);
  } else if (count > 0) {
    index->purge();
  }
  return count;
}

void Queue::record_emptying(EventKind kind, Bytes user, uint64_t count) {
  if (count > 0) {
    context_.events.record(
        {.kind = kind, .lasting = is_stored(), .queue = &traced_, .user = user, .count = count});
  }
}

uint64_t Queue::purge(Bytes user) {
  recall_due();
  const uint64_t count = empty_out(Part::waiting, user) + empty_out(Part::delayed, user);
  record_emptying(EventKind::purged, user, count);
  if (service_) {
    forget_purged_turns();
  }
  activate();
  return count;
}

Result<uint64_t> Queue::purge_for(const Client& client) {
  return remote_ ? context_.cluster->purge(client, *this) : purge(client.user_name());
}

std::vector<storage::Entry> Queue::in_flight() const {
  storage::Holds& holds = context_.store.holds();
  std::set<MessageId> departing;
  for (const Departure& departure : departures_) {
    departing.insert(holds[departure.hold].entry.id);
  }
  std::vector<storage::Entry> entries;
  holds.for_each([&](const storage::Holds::Hold& hold) {
    if (hold.index == index_.get() && !departing.contains(hold.entry.id)) {
      entries.push_back(hold.entry);
    }
  });
  return entries;
}

// Those on their way to a dead-letter exchange go on.
void Queue::empty_for_deletion(Bytes user) {
  const bool is_again = std::exchange(emptied_, true);
  recall_due();
  record_emptying(EventKind::queue_deleted, user, count_all());
  const bool reads_held = !is_again && index_->held() > 0 && needs_contents();
  empty_out(Part::waiting, user, reads_held ? in_flight() : std::vector<storage::Entry>());
  for (const Part part : {Part::delayed, Part::parked, Part::original}) {
    empty_out(part, user);
  }
  if (service_) {
    forget_purged_turns();
    service_->versions.clear();
  }
}

}  // namespace waybill::engine
