#include "cluster/outbox.hpp"

namespace waybill::cluster {
namespace {

// Far above those of queues.
constexpr uint64_t first_index_id = uint64_t{1} << 40;
// The receiver begins on a frame only when it has all of it.
constexpr size_t enough_for_a_frame = 32 * kib;

}  // namespace

Outbox::Outbox(engine::Context& context, engine::Home to)
    : store_(context.store),
      index_(store_.open_index(storage::IndexId{first_index_id + std::to_underlying(to)},
                               context.home() != engine::Home::none, *this)) {}

std::optional<engine::Home> Outbox::receiver_of(storage::IndexId index) {
  const uint64_t number = std::to_underlying(index) - first_index_id;
  return number < engine::most_homes ? std::optional(static_cast<engine::Home>(number))
                                     : std::nullopt;
}

char* Outbox::add(size_t size, bool persistent) {
  const storage::Store::Destination destination{index_.get(), storage::never, 0};
  const auto added =
      store_.append({&destination, 1}, persistent, size, static_cast<uint32_t>(size));
  last_ = std::to_underlying(added.id);
  if (added.journaled) {
    const storage::Ticket ticket = store_.journal().demand_sync();
    if (unsynced_.empty() || unsynced_.back().ticket != ticket) {
      unsynced_.push_back({ticket, added.id});
    }
  }
  return added.message;
}

// What the index has at its front, if that may go now.
std::optional<Bytes> Outbox::next() {
  using State = storage::QueueIndex::Content::State;
  while (room_ == Room::free && bytes_in_flight_ < most_in_flight) {
    const storage::Entry* entry = index_->front();
    if (entry == nullptr || (!unsynced_.empty() && entry->id >= unsynced_.front().first)) {
      break;
    }
    const auto content = index_->read(*entry);
    if (content.state == State::ready) {
      return content.message;
    }
    if (content.state == State::cold) {
      index_->fetch_front();
      break;
    }
    index_->discard(index_->pop());  // the index has logged the damage
  }
  return std::nullopt;
}

void Outbox::send(Wire& wire) {
  while (!unsynced_.empty() && store_.journal().is_synced(unsynced_.front().ticket)) {
    unsynced_.pop_front();
  }
  for (auto parcel = next(); parcel;) {
    Frame frame = wire.frame(Type::parcels);
    for (; parcel && frame.size() < enough_for_a_frame; parcel = next()) {
      storage::Entry entry = index_->pop();
      frame.values(entry.id, index_->was_delivered(entry)).text(*parcel);
      entry.count_delivery();
      in_flight_.push_back({entry.id, index_->hold(entry)});
      bytes_in_flight_ += entry.body_size;
    }
  }
}

void Outbox::note_stored(uint64_t id, Room room) {
  room_ = room;
  *stored_ = std::max(*stored_, id);
  for (; !in_flight_.empty() && in_flight_.front().id <= MessageId{id}; in_flight_.pop_front()) {
    const storage::Entry entry = index_->take(in_flight_.front().hold);
    bytes_in_flight_ -= entry.body_size;
    index_->discard(entry);
  }
}

void Outbox::take_back() {
  for (; !in_flight_.empty(); in_flight_.pop_back()) {
    index_->put_back(index_->take(in_flight_.back().hold));
  }
  bytes_in_flight_ = 0;
  room_ = Room::free;
}

}  // namespace waybill::cluster
