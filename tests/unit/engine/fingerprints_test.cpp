#include "engine/fingerprints.hpp"

#include <malloc.h>

#include <gtest/gtest.h>

#include "fakes/chance.hpp"

namespace waybill::engine {
namespace {

// The last few pages, with the keys that each has.
class SlidingWindow {
 public:
  // All keys fall into the first `buckets`, which makes their chains long.
  SlidingWindow(size_t pages, size_t keys_a_page, uint64_t buckets)
      : most_pages_(pages), keys_a_page_(keys_a_page), buckets_(buckets) {}

  uint64_t any_key() { return chance_.below(uint64_t{1} << 48) << 16 | chance_.below(buckets_); }

  void slide(size_t pages) {
    for (; pages > 0; --pages) {
      fingerprints.add_page();
      for (uint64_t& key : pages_.emplace_back(keys_a_page_)) {
        fingerprints.add(key = any_key());
      }
      if (pages_.size() > most_pages_) {
        fingerprints.drop_first_page();
        pages_.pop_front();
      }
    }
  }

  size_t misses() const {
    size_t missed = 0;
    for (uint64_t page = fingerprints.first_page(); const auto& keys : pages_) {
      for (const uint64_t key : keys) {
        missed += fingerprints.newest_below(page + 1, key) == page ? 0 : 1;
      }
      ++page;
    }
    return missed;
  }

  Fingerprints fingerprints;

 private:
  fakes::Chance chance_{1};
  std::deque<std::vector<uint64_t>> pages_;
  size_t most_pages_;
  size_t keys_a_page_;
  uint64_t buckets_;
};

TEST(Fingerprints, NameEachPageOfAKeyNewestFirst) {
  constexpr uint64_t key = 0x1234'5678'9abc'def0;
  Fingerprints fingerprints;
  EXPECT_EQ(fingerprints.newest_below(0, key), std::nullopt);
  for (int page = 0; page < 5; ++page) {
    fingerprints.add_page();
    fingerprints.add(page % 2 == 0 ? key : ~key);
  }
  EXPECT_EQ(fingerprints.newest_below(5, key), 4U);
  EXPECT_EQ(fingerprints.newest_below(4, key), 2U);
  EXPECT_EQ(fingerprints.newest_below(2, key), 0U);
  fingerprints.drop_first_page();
  EXPECT_EQ(fingerprints.newest_below(2, key), std::nullopt);
}

TEST(Fingerprints, MissNoKeyWhilePageNumbersWrapAround) {
  for (const uint64_t buckets : {1, 40, 65536}) {
    SlidingWindow window(100, 3, buckets);
    while (window.fingerprints.end_page() < 3 * Fingerprints::most_pages) {
      window.slide(997);
      ASSERT_EQ(window.misses(), 0U) << buckets << " " << window.fingerprints.end_page();
    }
  }
}

TEST(Fingerprints, MissNoKeyWithAsManyPagesAsTheyCanNumber) {
  SlidingWindow window(Fingerprints::most_pages - 1, 1, 300);
  for (int round = 0; round < 5; ++round) {
    window.slide(20'000);
    ASSERT_EQ(window.misses(), 0U) << round;
  }
}

TEST(Fingerprints, StartAfreshWhenTheLastPageHasGone) {
  SlidingWindow window(0, 100, 2);
  window.slide(3);
  const uint64_t key = window.any_key();
  window.fingerprints.add_page();
  window.fingerprints.add(key);
  EXPECT_EQ(window.fingerprints.newest_below(4, key), 3U);
}

TEST(Fingerprints, SeldomNameAPageForAnUnknownKey) {
  SlidingWindow window(150, 100, 100);  // buckets as full as with ten million keys
  window.slide(300);
  int named = 0;
  for (int count = 0; count < 20'000; ++count) {
    named += window.fingerprints.newest_below(300, window.any_key()) ? 1 : 0;
  }
  EXPECT_LT(named, 60);
}

TEST(Fingerprints, ReuseTheBlocksOfPagesThatHaveGone) {
  SlidingWindow window(50, 100, 10);
  window.slide(100);
  const size_t before = mallinfo2().uordblks;
  window.slide(5000);  // whose blocks would take 2 MB
  EXPECT_LT(mallinfo2().uordblks, before + 100'000);
  EXPECT_EQ(window.misses(), 0U);
}

}  // namespace
}  // namespace waybill::engine
