// The storage as the engine sees it: append a message to some queues, wait for a ticket, and give
// it a moment at the end of every turn. The engine's thread only.
#pragma once

#include "storage/checkpoint.hpp"
#include "storage/disk_space.hpp"
#include "storage/page_merger.hpp"
#include "storage/queue_index.hpp"
#include "storage/relocation.hpp"
#include "storage/spill.hpp"

namespace waybill::storage {

class Store {
 public:
  struct Destination {
    QueueIndex* index;
    Time expires;
    uint8_t priority;
  };

  struct Appended {
    MessageId id;
    char* message;   // the caller writes it here before any other call
    bool journaled;  // so a confirm must wait for a sync
  };

  enum class Admission : uint8_t {
    granted,
    busy,  // the disk is behind; it passes in a moment
    full,  // the disk has no room, or refuses writes
  };

  Store(const Environment& environment, const Limits& limits, Salt salt);

  std::shared_ptr<QueueIndex> open_index(IndexId id, bool durable, QueueIndex::Listener& listener) {
    return std::make_shared<QueueIndex>(core_, id, durable, listener);
  }

  // Once, before any append. It blocks. `must_exist` says that an empty folder is a lost one.
  Result<> recover(const IndexFinder& find_index, bool must_exist);
  // Reads everything and changes nothing. Returns a sentence for each damaged place.
  Result<std::vector<std::string>> verify(const IndexFinder& find_index, bool must_exist);

  // Whether a publisher may add this many bytes now. It may free memory, as end_turn() does.
  Admission admit(size_t size) {
    return static_cast<int64_t>(size) <= allowance_ ? Admission::granted : reconsider(size);
  }
  // For a message that only moves between queues. It may use half the disk's reserve, since
  // consumers may be waiting behind it.
  bool admit_move(size_t size);
  // Publishers are held, for want of a disk that takes more.
  bool is_full() const {
    return core_.journal.is_stalled() || spill_.is_stalled() || space_.is_low();
  }
  bool is_pressed() const { return pressed_; }
  // Publishers also wait while this says so.
  void slow_down_while(std::function<bool()> is_behind) { other_is_behind_ = std::move(is_behind); }

  // There must be a destination. The message is stored once, whatever their number.
  Appended append(std::span<const Destination> destinations, bool persistent, size_t message_size,
                  uint32_t body_size);
  MessageId take_id() { return std::exchange(core_.next_id, core_.next_id + 1); }

  // Before recovery. It keeps the ids of a cluster's journals apart.
  void start_ids_at(MessageId first) { core_.next_id = first; }
  MessageId next_id() const { return core_.next_id; }
  // After recovery.
  bool stopped_cleanly() const { return stopped_cleanly_; }

  Journal& journal() { return core_.journal; }
  Holds& holds() { return core_.holds; }
  const Environment& environment() const { return core_.environment; }
  const DiskSpace& space() const { return space_; }
  const Limits& limits() const { return core_.limits; }
  size_t memory() const;

  // Starts whatever is due. No view of a stored message may be in use.
  void end_turn();
  // From now on transient messages go to the journal too, and close() first moves those of the
  // spill there, with their ids. So durable queues lose nothing when their journal changes hands.
  void keep_transients_on_close() { keeps_transients_ = true; }
  // Takes the last checkpoint of a clean stop, once. Returns whether the journal has come to rest,
  // or never will.
  bool close();

 private:
  Admission reconsider(size_t size);
  bool is_behind() const;
  void relieve();
  void look_around();
  size_t checkpoint_cost() const {
    return checkpoint_size_ + core_.journal.checkpoint_footprint().riders_size;
  }
  bool checkpoint_is_due() const;
  void take_checkpoint(bool final);

  Core core_;
  Spill spill_;
  DiskSpace space_;
  Relocation relocation_;
  PageMerger merger_;
  Timer look_timer_;
  std::function<bool()> other_is_behind_ = [] { return false; };
  Buffer destinations_;

  int64_t allowance_ = 0;  // bytes that may be appended before memory and disk are looked at
  bool pressed_ = false;
  bool closed_ = false;
  bool keeps_transients_ = false;
  bool stopped_cleanly_ = true;

  // As of the last checkpoint.
  uint64_t journal_bytes_then_ = 0;
  MessageId next_id_then_{};
  size_t checkpoint_size_ = 0;
  size_t looks_since_checkpoint_ = 0;
  Ticket checkpoint_ticket_{};
};

}  // namespace waybill::storage
