#include "storage/changes.hpp"

#include <gtest/gtest.h>

#include "fakes/chance.hpp"

namespace waybill::storage {
namespace {

// Small numbers are as likely as large ones.
uint64_t any_of_bits(fakes::Chance& chance, unsigned most) {
  return chance.below(uint64_t{1} << chance.between(0, most));
}

TEST(Removals, AnySeriesComesBack) {
  fakes::Chance chance(1);
  Removals removals;
  for (int round = 0; round < 200; ++round) {
    removals.clear();
    std::vector<Removals::Removal> added(chance.below(50));
    Removals::Removal next{};
    for (Removals::Removal& removal : added) {
      next.index = chance.one_in(4) ? IndexId{any_of_bits(chance, 60)} : next.index;
      next.priority = chance.one_in(4) ? chance.below(256) : next.priority;
      next.id = chance.one_in(2) ? MessageId{any_of_bits(chance, 60)} : next.id + 1;
      removal = next;
      removals.add(removal);
    }
    const auto decoded = Removals::decode(removals.bytes());
    ASSERT_EQ(decoded.size(), added.size());
    for (size_t number = 0; number < added.size(); ++number) {
      ASSERT_EQ(decoded[number].index, added[number].index);
      ASSERT_EQ(decoded[number].priority, added[number].priority);
      ASSERT_EQ(decoded[number].id, added[number].id);
    }
  }
}

TEST(PublishRecord, AnyDestinationsComeBack) {
  struct Destination {
    IndexId index;
    uint8_t priority;
    Time expires;
    bool operator==(const Destination&) const = default;
  };
  fakes::Chance chance(1);
  for (int round = 0; round < 200; ++round) {
    std::vector<Destination> written(chance.between(1, 20));
    Buffer listed;
    for (auto& [index, priority, expires] : written) {
      index = IndexId{any_of_bits(chance, 62)};
      priority = any_of_bits(chance, 8);
      expires = chance.one_in(2) ? never : Time(Duration(any_of_bits(chance, 44)));
      char* to = listed.reserve(PublishRecord::max_destination_size);
      listed.commit(PublishRecord::put_destination(to, index, priority, expires));
    }
    const MessageId id{any_of_bits(chance, 63)};
    std::string payload(PublishRecord::fixed_size + listed.size(), '\0');
    PublishRecord::put_front(payload.data(), id, 3, listed.view());
    payload += "message";

    std::vector<Destination> read;
    const Record record{{position_at(SegmentId{7}, 4096), 999}, RecordType::publish, payload};
    PublishRecord::for_each_destination(record, [&](IndexId index, const Entry& entry) {
      read.push_back({index, static_cast<uint8_t>(entry.priority), entry.expires()});
      EXPECT_EQ(entry.id, id);
      EXPECT_EQ(entry.body_size, 3U);
      EXPECT_TRUE(entry.extent() == record.extent);
    });
    ASSERT_TRUE(read == written) << round;
    ASSERT_EQ(PublishRecord::message_of(payload), "message");
  }
}

}  // namespace
}  // namespace waybill::storage
