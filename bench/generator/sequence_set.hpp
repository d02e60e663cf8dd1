// The sequence numbers seen so far. The unbroken run at the start is kept as a count, so memory
// does not grow with the length of a run that loses nothing.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace bench {

class SequenceSet {
 public:
  // Returns false if it was there already.
  bool insert(uint64_t sequence) {
    if (sequence < base_) {
      return false;
    }
    if ((sequence - base_) / 64 >= words_.size()) {
      extend_to(sequence);
    }
    uint64_t& word = words_[(sequence - base_) / 64];
    bool is_new = (word & bit(sequence)) == 0;
    word |= bit(sequence);
    return is_new;
  }

  bool contains(uint64_t sequence) const {
    if (sequence < base_) {
      return true;
    }
    uint64_t at = (sequence - base_) / 64;
    return at < words_.size() && (words_[at] & bit(sequence)) != 0;
  }

  uint64_t first_missing() const {
    uint64_t sequence = base_;
    while (contains(sequence)) {
      ++sequence;
    }
    return sequence;
  }

 private:
  static uint64_t bit(uint64_t sequence) { return uint64_t{1} << sequence % 64; }

  void extend_to(uint64_t sequence) {
    auto first_gap = std::ranges::find_if(words_, [](uint64_t word) { return word != UINT64_MAX; });
    base_ += 64 * static_cast<uint64_t>(first_gap - words_.begin());
    words_.erase(words_.begin(), first_gap);
    words_.resize((sequence - base_) / 32 + 8);
  }

  uint64_t base_ = 0;  // a multiple of 64; everything below it is in the set
  std::vector<uint64_t> words_;
};

}  // namespace bench
