// A run of a queue's entries, in order of id: in memory, on disk behind a summary, or both where
// an entry came back to a page that is on disk. The engine's thread only.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include <boost/container/small_vector.hpp>

#include "base/containers.hpp"
#include "storage/entry.hpp"

namespace waybill::storage {

class Lane;
class Page;

struct Tally {
  uint64_t count = 0;
  uint64_t body_bytes = 0;

  void add(const Entry& entry) { *this += {1, entry.body_size}; }
  void remove(const Entry& entry) { *this -= {1, entry.body_size}; }
  void operator+=(const Tally& other) {
    count += other.count;
    body_bytes += other.body_bytes;
  }
  void operator-=(const Tally& other) {
    count -= other.count;
    body_bytes -= other.body_bytes;
  }
};

// Enough to count, purge, checkpoint and relocate a page without reading it.
struct StoredPage {
  struct Usage {
    SegmentId segment;
    uint64_t weight;
  };

  static StoredPage summarize(Extent extent, std::span<const Entry> entries);

  Extent extent;
  MessageId first{};  // the record may begin with entries that have left the page
  MessageId last{};
  Tally all;
  Tally journaled;
  boost::container::small_vector<Usage, 2> usage;
};

// What all pages take, and the order in which they give it up.
struct PageMemory {
  size_t bytes = 0;
  size_t stored_pages = 0;
  List<Page> resident;
  List<Page> due;  // deep in a backlog, so they go whether or not memory is short
};

class Page : public Link<Page>, public std::enable_shared_from_this<Page> {
 public:
  Page(Lane& lane, PageMemory& memory) : lane_(lane), memory_(memory) {}
  Page(const Page&) = delete;
  ~Page();

  Lane& lane() const { return lane_; }

  // Those in memory.
  std::span<Entry> entries() { return std::span(entries_).subspan(head_); }
  size_t resident() const { return entries_.size() - head_; }
  bool empty() const { return resident() == 0 && !stored_; }
  // The page must not be empty.
  MessageId first() const;
  MessageId last() const;

  // By value, and not through push_back(), so that a new entry goes straight from registers.
  void push(Entry entry) {
    if (entries_.size() == entries_.capacity()) [[unlikely]] {
      make_room();
    }
    entries_.emplace_back() = entry;
    earliest_expiry = std::min(earliest_expiry, entry.expires());
  }

  void pop() {
    if (++head_ == entries_.size()) {
      entries_.clear();
      head_ = 0;
    }
  }

  // Null unless it is among those in memory.
  Entry* find(MessageId id);
  // Its id must be new to the page.
  void insert(const Entry& entry);
  void erase(const Entry* entry);
  // Replaces those in memory, and gives back their room.
  void assign(std::vector<Entry> entries);

  const StoredPage* stored() const { return stored_.get(); }
  void set_stored(std::unique_ptr<StoredPage> stored);

  void make_due();

  // No entry expires sooner. It may be too early, until a sweep corrects it.
  Time earliest_expiry = never;
  bool loading = false;

 private:
  void make_room();
  void account();

  Lane& lane_;
  PageMemory& memory_;
  std::vector<Entry> entries_;
  size_t head_ = 0;
  size_t accounted_ = 0;
  std::unique_ptr<StoredPage> stored_;
};

}  // namespace waybill::storage
