#include "storage/format.hpp"

#include <gtest/gtest.h>

#include "fakes/chance.hpp"
#include "storage/changes.hpp"

namespace waybill::storage {
namespace {

constexpr Salt salt{0x5a17};
constexpr Position place = position_at(SegmentId{7}, 4096);

// Small numbers are as likely as large ones.
uint64_t any_of_bits(fakes::Chance& chance, unsigned most) {
  return chance.below(uint64_t{1} << chance.between(0, most));
}

std::string unsealed(RecordType type, Bytes payload) {
  std::string record(record_header_size + payload.size(), '\0');
  put_bytes(start_record(record.data(), type, record.size()), payload);
  return record;
}

std::string sealed(Bytes payload) {
  std::string record = unsealed(RecordType::publish, payload);
  seal_records(record, place, salt);
  return record;
}

std::string flipped(std::string bytes, size_t bit) {
  bytes[bit / 8] = static_cast<char>(bytes[bit / 8] ^ 1 << bit % 8);
  return bytes;
}

TEST(Record, EachOfABatchVerifiesAtItsOwnPosition) {
  std::string batch = unsealed(RecordType::mark, "") + unsealed(RecordType::page, "entries");
  seal_records(batch, place, salt);
  const auto first = verify_record(Bytes(batch).substr(0, record_header_size), place, salt);
  const auto second =
      verify_record(Bytes(batch).substr(record_header_size), place + record_header_size, salt);
  ASSERT_TRUE(first && second);
  EXPECT_EQ(first->type, RecordType::mark);
  EXPECT_EQ(second->type, RecordType::page);
  EXPECT_EQ(second->payload, "entries");
}

TEST(Record, AnyFlippedBitOrMissingByteFails) {
  for (const size_t size : {0, 1, 17, 300}) {
    const std::string record = sealed(std::string(size, 'x'));
    ASSERT_TRUE(verify_record(record, place, salt));
    for (size_t bit = 0; bit < 8 * record.size(); ++bit) {
      ASSERT_FALSE(verify_record(flipped(record, bit), place, salt)) << bit;
      ASSERT_FALSE(verify_record(record.substr(0, bit / 8), place, salt)) << bit;
    }
  }
}

TEST(Record, AnotherPositionOrSaltFails) {
  const std::string record = sealed("body");
  for (unsigned bit = 0; bit < 64; ++bit) {
    const uint64_t change = uint64_t{1} << bit;
    EXPECT_FALSE(verify_record(record, Position{std::to_underlying(place) ^ change}, salt));
    EXPECT_FALSE(verify_record(record, place, Salt{std::to_underlying(salt) ^ change}));
  }
}

TEST(FileHeader, ComesBackUnlessABitIsFlipped) {
  const std::string bytes =
      FileHeader{.segment = SegmentId{8}, .position = place, .salt = salt}.encode();
  const FileHeader header = FileHeader::decode(bytes).value();
  EXPECT_EQ(header.format, format_version);
  EXPECT_EQ(header.segment, SegmentId{8});
  EXPECT_EQ(header.position, place);
  EXPECT_EQ(header.salt, salt);
  for (size_t bit = 0; bit < 8 * bytes.size(); ++bit) {
    EXPECT_FALSE(FileHeader::decode(flipped(bytes, bit))) << bit;
  }
}

TEST(SegmentName, OnlyOurOwnSpellingIsRecognised) {
  for (const SegmentId id : {SegmentId{1}, SegmentId{spill_bit - 1}, SegmentId{spill_bit | 5}}) {
    EXPECT_EQ(parse_segment_name(segment_name(id)).value(), id);
  }
  for (const Bytes name : {"manifest", "1.segment", "0000000001.segment~", "4000000000.segment"}) {
    EXPECT_FALSE(parse_segment_name(name)) << name;
  }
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
    const Record record{{place, 999}, RecordType::publish, payload};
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
