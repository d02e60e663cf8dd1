#include "base/bytes.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "base/buffer.hpp"

namespace waybill {
namespace {

TEST(Bytes, AreCopiedAndComparedAtEverySize) {
  const std::string letters = "abcdefghijklmnopqrstuvwxyz";
  for (size_t size = 0; size <= letters.size(); ++size) {
    const Bytes original = Bytes(letters).substr(0, size);
    std::string copy(size + 1, '-');
    EXPECT_EQ(put_bytes(copy.data(), original), copy.data() + size);
    EXPECT_EQ(copy, std::string(original) + '-');
    EXPECT_FALSE(same_bytes(copy, original));
    copy.pop_back();
    EXPECT_TRUE(same_bytes(copy, original));
    for (char& letter : copy) {
      const char was = std::exchange(letter, '-');
      EXPECT_FALSE(same_bytes(copy, original)) << copy;
      letter = was;
    }
  }
}

TEST(Varint, TakesOneByteForEachSevenBitsAndComesBack) {
  for (size_t bits = 1; bits <= 64; ++bits) {
    for (const uint64_t value : {uint64_t{1} << (bits - 1), UINT64_MAX >> (64 - bits)}) {
      Buffer out;
      out.append_varint(value);
      EXPECT_EQ(out.size(), (bits + 6) / 7);
      ByteReader reader(out.view());
      EXPECT_EQ(reader.varint(), value);
      EXPECT_TRUE(reader.finished());
    }
  }
}

RC_GTEST_PROP(Varint, ASeriesComesBack, (const std::vector<uint64_t>& values)) {
  Buffer out;
  for (const uint64_t value : values) {
    out.append_varint(value);
  }
  ByteReader reader(out.view());
  for (const uint64_t value : values) {
    RC_ASSERT(reader.varint() == value);
  }
  RC_ASSERT(reader.finished());
}

TEST(Varint, OneThatIsCutShortOrEndlessFails) {
  for (const std::string& bytes : {std::string("\x80"), std::string(10, '\x80') + "\x01"}) {
    ByteReader reader(bytes);
    reader.varint();
    EXPECT_FALSE(reader.ok());
  }
}

TEST(ByteReader, AClaimedLengthPastTheEndFailsAllLaterReads) {
  ByteReader reader("\xff\xff\xff\xff rest");
  EXPECT_EQ(reader.long_string(), "");
  EXPECT_EQ(reader.read<uint8_t>(), 0);
  EXPECT_FALSE(reader.ok());
}

}  // namespace
}  // namespace waybill
