// The parcels for one other journal, in order, each kept until that has stored it. On an engine
// with a journal they are written in the batch of whatever caused them, and leave only once that is
// on disk, so a parcel that is sent again has the same id. The engine's thread only.
#pragma once

#include <deque>

#include "cluster/wire.hpp"
#include "engine/client.hpp"

namespace waybill::cluster {

class Outbox final : storage::QueueIndex::Listener {
 public:
  Outbox(engine::Context& context, engine::Home to);

  // Of the outbox that has this index, if any does.
  static std::optional<engine::Home> receiver_of(storage::IndexId index);

  storage::QueueIndex& index() const { return *index_; }

  // Returns where to write it, before any other call to the store.
  char* add(size_t size, bool persistent);
  // The client's next sync also covers all that this has been given so far.
  void vouch_to(engine::Client& client) const { client.rely_on(stored_, last_); }
  bool is_empty() const { return index_->ready().count == 0 && in_flight_.empty(); }
  bool is_crowded() const { return index_->ready().body_bytes > most_waiting; }
  Room room() const { return room_; }

  void send(Wire& wire);
  void note_stored(uint64_t id, Room room);
  // The link has ended, so what is in flight must go again.
  void take_back();

 private:
  static constexpr size_t most_in_flight = 4 * mib;
  static constexpr size_t most_waiting = mib;

  struct Unsynced {
    storage::Ticket ticket;
    MessageId first;
  };

  struct Sent {
    MessageId id;
    storage::HoldId hold;
  };

  void index_ready() override {}  // a turn follows, and that sends
  std::optional<Bytes> next();

  storage::Store& store_;
  const std::shared_ptr<storage::QueueIndex> index_;
  const std::shared_ptr<uint64_t> stored_ = std::make_shared<uint64_t>();
  uint64_t last_ = 0;
  std::deque<Unsynced> unsynced_;
  std::deque<Sent> in_flight_;
  size_t bytes_in_flight_ = 0;
  Room room_ = Room::free;
};

}  // namespace waybill::cluster
