// A session's unacknowledged deliveries, by tag. Settling them in order is constant work, and in
// any order logarithmic. The engine's thread only.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "base/clock.hpp"
#include "engine/consumer.hpp"
#include "storage/holds.hpp"

namespace waybill::engine {

class Deliveries {
 public:
  enum class State : uint8_t { open, in_transaction, settled };

  struct Delivery {
    uint64_t tag;
    Consumer* consumer;  // null for a get, and once the consumer is cancelled
    Duration deadline;   // an uptime
    storage::HoldId hold;
    bool prefetched;  // counts towards the session's limit
    State state = State::open;
    bool is_remote = false;  // so its hold is the cluster's, and its queue's home times it
    bool is_shown = false;   // to a browser, so it has no hold
  };

  size_t size() const { return unsettled_; }

  // Some may be settled. Valid until add() or tidy().
  std::span<Delivery> all() { return std::span(deliveries_).subspan(head_); }

  void add(const Delivery& delivery) {
    deliveries_.push_back(delivery);
    ++unsettled_;
  }

  Delivery* find(uint64_t tag) {
    const std::span<Delivery> list = all();
    if (!list.empty() && list.front().tag == tag) [[likely]] {
      return list.data();
    }
    const auto found = std::ranges::lower_bound(list, tag, {}, &Delivery::tag);
    return found != list.end() && found->tag == tag ? &*found : nullptr;
  }

  // Those with tags above `after` and up to `last`.
  std::span<Delivery> between(uint64_t after, uint64_t last) {
    const std::span<Delivery> list = all();
    const auto begin = std::ranges::upper_bound(list, after, {}, &Delivery::tag);
    return {begin, std::ranges::upper_bound(begin, list.end(), last, {}, &Delivery::tag)};
  }

  void mark_settled(Delivery& delivery) {
    delivery.state = State::settled;
    --unsettled_;
  }

  void tidy() {
    while (head_ < deliveries_.size() && deliveries_[head_].state == State::settled) {
      ++head_;
    }
    if (deliveries_.size() > 2 * unsettled_ + slack) [[unlikely]] {
      std::erase_if(deliveries_, [](const Delivery& one) { return one.state == State::settled; });
      head_ = 0;
      if (deliveries_.capacity() > 16 * (deliveries_.size() + 4 * slack)) {
        deliveries_.shrink_to_fit();
      }
    }
  }

 private:
  static constexpr size_t slack = 16;

  std::vector<Delivery> deliveries_;
  size_t head_ = 0;
  size_t unsettled_ = 0;
};

}  // namespace waybill::engine
