// The messages that a consumer has been sent and has not settled, in the order of their sending.
// An acknowledgement names them by their ids. One thread.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "protocols/openwire/mapping.hpp"

namespace waybill::openwire {

class Dispatched {
 public:
  enum class State : uint8_t { open, promised, settled };

  struct Entry {
    int64_t sequence;  // within the connection
    uint64_t tag;
    uint64_t key;  // the hash of its id
    int64_t expiration;
    State state = State::open;
    bool is_consumed = false;  // the application has it, so it takes no room in the client
  };

  size_t size() const { return unsettled_; }
  size_t consumed() const { return consumed_; }

  void add(const Entry& entry) {
    entries_.push_back(entry);
    ++unsettled_;
  }

  // Some may be settled. Valid until add() or tidy().
  std::span<Entry> all() { return std::span(entries_).subspan(head_); }

  Entry* find(int64_t sequence) {
    const std::span<Entry> list = all();
    const auto found = !list.empty() && list.front().sequence == sequence
                           ? list.begin()
                           : std::ranges::lower_bound(list, sequence, {}, &Entry::sequence);
    return found != list.end() && found->sequence == sequence ? &*found : nullptr;
  }

  // After a failover, a client names a message as its last connection had it.
  Entry* find(const Value& message_id, bool may_be_stale) {
    constexpr size_t longest_search = 32'768;
    const uint64_t key = MessageKey::read(message_id).hash();
    if (Entry* entry = find(message_id[Name::broker_sequence].number); entry && entry->key == key) {
      return entry;
    }
    for (Entry& entry : all().first(may_be_stale ? std::min(all().size(), longest_search) : 0)) {
      if (entry.key == key && entry.state != State::settled) {
        return &entry;
      }
    }
    return nullptr;
  }

  // The tag of the last one that was sent no later than that, or zero.
  uint64_t tag_up_to(int64_t sequence) {
    const std::span<Entry> list = all();
    const auto after = std::ranges::upper_bound(list, sequence, {}, &Entry::sequence);
    return after == list.begin() ? 0 : std::prev(after)->tag;
  }

  void consume_up_to(Entry& last) {
    for (size_t end = &last - entries_.data() + 1; end > head_; --end) {
      Entry& entry = entries_[end - 1];
      if (std::exchange(entry.is_consumed, true)) {
        break;
      }
      consumed_ += entry.state == State::settled ? 0 : 1;
    }
  }

  void mark_settled(Entry& entry) {
    entry.state = State::settled;
    --unsettled_;
    consumed_ -= entry.is_consumed ? 1 : 0;
  }

  void tidy() {
    while (head_ < entries_.size() && entries_[head_].state == State::settled) {
      ++head_;
    }
    if (entries_.size() > 2 * unsettled_ + 16) [[unlikely]] {
      std::erase_if(entries_, [](const Entry& entry) { return entry.state == State::settled; });
      head_ = 0;
    }
  }

 private:
  std::vector<Entry> entries_;
  size_t head_ = 0;
  size_t unsettled_ = 0;
  size_t consumed_ = 0;
};

}  // namespace waybill::openwire
