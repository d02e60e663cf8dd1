#include "storage/format.hpp"

#include <gtest/gtest.h>

namespace waybill::storage {
namespace {

constexpr Salt salt{0x5a17};
constexpr Position place = position_at(SegmentId{7}, 4096);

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

}  // namespace
}  // namespace waybill::storage
