// Entries that are out of their queue's order but not settled: delivered and awaiting an
// acknowledgement, or on their way to a dead-letter exchange. They are kept together so that
// checkpoints and relocation see them. The engine's thread only.
#pragma once

#include <vector>

#include "storage/entry.hpp"

namespace waybill::storage {

class QueueIndex;

enum class HoldId : uint32_t {};

class Holds {
 public:
  struct Hold {
    Entry entry;
    QueueIndex* index;  // null once it is settled, or its queue is deleted
  };

  HoldId add(const Entry& entry, QueueIndex& index) {
    if (free_.empty()) {
      holds_.push_back({entry, &index});
      return HoldId{static_cast<uint32_t>(holds_.size() - 1)};
    }
    const HoldId id = free_.back();
    free_.pop_back();
    (*this)[id] = {entry, &index};
    return id;
  }

  Hold take(HoldId id) {
    const Hold hold = (*this)[id];
    (*this)[id].index = nullptr;
    free_.push_back(id);
    if (free_.size() == holds_.size() && holds_.size() > worth_freeing) [[unlikely]] {
      *this = {};
    }
    return hold;
  }

  Hold& operator[](HoldId id) { return holds_[std::to_underlying(id)]; }

  template <typename Visit>
  void for_each(Visit visit) {
    for (Hold& hold : holds_) {
      if (hold.index != nullptr) {
        visit(hold);
      }
    }
  }

 private:
  static constexpr size_t worth_freeing = 65536;

  std::vector<Hold> holds_;
  std::vector<HoldId> free_;
};

}  // namespace waybill::storage
