// The messages of one queue, by priority and then by id. Only its ends need be in memory: a call
// that meets the disk starts the read and gives nothing, and the listener hears when to try again.
// The engine's thread only.
#pragma once

#include "storage/core.hpp"
#include "storage/lane.hpp"

namespace waybill::storage {

class Scan;

class QueueIndex : public Link<QueueIndex>, public std::enable_shared_from_this<QueueIndex> {
 public:
  class Listener {
   public:
    virtual ~Listener() = default;
    virtual void index_ready() = 0;
  };

  struct Content {
    enum class State : uint8_t { ready, cold, damaged };

    State state;
    Bytes message;  // valid until the entry is discarded, or the turn ends
  };

  struct Found {
    const Entry* entry = nullptr;  // valid until the index changes
    bool is_cold = false;          // its page is being read, so it may yet be there
  };

  // Make it with Store::open_index().
  QueueIndex(Core& core, IndexId id, bool durable, Listener& listener);
  QueueIndex(const QueueIndex&) = delete;
  // Forgets its messages without a word to the journal: the catalog says that the queue is gone.
  ~QueueIndex();

  IndexId id() const { return id_; }
  bool is_durable() const { return durable_; }
  Listener& listener() const { return listener_; }
  // Held entries do not count.
  const Tally& ready() const { return ready_; }
  size_t held() const { return held_; }

  // The next entry, valid until the index changes. Null if there is none, or its page is cold.
  const Entry* front() {
    for (const auto& lane : lanes_) {
      if (!lane->empty()) {
        front_lane_ = lane.get();
        if (lane->front().stored() != nullptr) [[unlikely]] {
          core_.pager.load_front(lane->front());
          return nullptr;
        }
        return lane->front().entries().data();
      }
    }
    return nullptr;
  }

  // Takes what front() just gave. The caller must discard() or hold() it.
  Entry pop() {
    const Entry entry = front_lane_->front().entries().front();
    front_lane_->pop();
    ready_.remove(entry);
    return entry;
  }

  void discard(const Entry& entry) {
    if (durable_ && in_journal(entry.position)) {
      core_.journal.remove({id_, static_cast<uint8_t>(entry.priority), entry.id});
    }
    core_.release(entry);
  }

  HoldId hold(const Entry& entry) {
    ++held_;
    return core_.holds.add(entry, *this);
  }

  // Ends a hold of this index. The caller must discard(), hold() or put_back() the entry.
  Entry take(HoldId hold) {
    --held_;
    return core_.holds.take(hold).entry;
  }

  // To its old place in the order.
  void put_back(const Entry& entry);

  bool was_delivered(const Entry& entry) const {
    return entry.deliveries > 0 || entry.id < core_.uncertain_below;
  }

  Content read(const Entry& entry) {
    if (const char* record = core_.logs.of(entry.position).find(entry.position)) [[likely]] {
      return {Content::State::ready, PublishRecord::message_of(payload_of(record, entry.size))};
    }
    return read_fetched(entry);
  }

  // For cold messages: these start to read the first, and as many after it as seems useful.
  void fetch(std::span<const Entry> entries);
  void fetch_front() { fetch(front_lane_->front().entries()); }

  // Takes out entries that are due, up to about `limit`, as pop() does.
  std::vector<Entry> take_expired(Time now, size_t limit);
  // When take_expired() is next worth calling.
  Time next_expiry() const { return next_expiry_; }

  // Returns how many there were. It reads no page.
  uint64_t purge();
  // The same, but they go to an index that no restart brings back, so that they can still be read.
  std::shared_ptr<QueueIndex> purge_into(Listener& listener);
  // For such an index: a message that another holds.
  void add_copy(const Entry& entry) {
    core_.retain(entry);
    put_back(entry);
  }

  Found find(uint8_t priority, MessageId id);
  // It reads no page.
  bool may_have(uint8_t priority, MessageId id) const;
  // Takes one out from anywhere, as pop() does. Nothing if it is not in memory.
  std::optional<Entry> extract(uint8_t priority, MessageId id);
  // False unless the id may be in a page on disk. That is then read, and `done` called.
  bool load_page_of(uint8_t priority, MessageId id, std::function<void()> done);

  uint64_t count_at(uint8_t priority) const;
  // Gives each priority that has entries, highest first, and an id that none of them is below.
  template <typename Visit>
  void for_each_front(Visit visit) const {
    for (const auto& lane : lanes_) {
      if (!lane->empty()) {
        visit(lane->priority(), lane->front().first());
      }
    }
  }

 private:
  friend class Checkpoint;
  friend class IndexReader;
  friend class PageMerger;
  friend class Pager;
  friend class Recovery;
  friend class Relocation;
  friend class Scan;
  friend class Store;

  Lane& lane(uint8_t priority) {
    const bool first = !lanes_.empty() && lanes_.front()->priority() == priority;
    return first ? *lanes_.front() : find_lane(priority);
  }

  void push(Entry entry) {
    lane(entry.priority).push(entry);
    ready_.add(entry);
    next_expiry_ = std::min(next_expiry_, entry.expires());
  }

  template <typename Visit>
  void for_each_page(Visit visit) const {
    for (const auto& lane : lanes_) {
      for (const auto& page : lane->pages()) {
        visit(*page);
      }
    }
  }

  Lane& find_lane(uint8_t priority);
  Page* page_of(uint8_t priority, MessageId id) const;
  void record_purge();
  void count_in(const Entry& entry);
  void count_out(const Entry& entry);
  void clear();
  void announce() { listener_.index_ready(); }
  Content read_fetched(const Entry& entry);
  void sweep(Page& page, Time now, std::vector<Entry>& expired);
  void load_for_sweep(Page& page);

  Core& core_;
  Listener& listener_;
  const IndexId id_;
  std::vector<std::unique_ptr<Lane>> lanes_;  // highest priority first
  Lane* front_lane_ = nullptr;
  List<Scan> scans_;
  Tally ready_;
  size_t held_ = 0;
  Time next_expiry_ = never;
  std::weak_ptr<Page> loaded_for_sweep_;
  MessageId fetched_up_to_{};
  uint32_t fetch_size_ = 0;
  const bool durable_;
  bool fetching_ = false;
  bool loading_for_sweep_ = false;
};

}  // namespace waybill::storage
