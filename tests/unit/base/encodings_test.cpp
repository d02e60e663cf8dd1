#include "base/encodings.hpp"

#include <gtest/gtest.h>

namespace waybill {
namespace {

std::string bytes_of_every_value(size_t size) {
  std::string bytes;
  for (size_t place = 0; place < size; ++place) {
    bytes += static_cast<char>(place * 7);
  }
  return bytes;
}

TEST(Base64, ALongTextIsWrittenAndReadAsItsShortPiecesAre) {
  for (size_t size = 0; size < 800; ++size) {
    const std::string bytes = bytes_of_every_value(size);
    std::string pieces;
    for (size_t at = 0; at < size; at += 57) {
      pieces += to_base64(Bytes(bytes).substr(at, 57));
    }
    EXPECT_EQ(to_base64(bytes), pieces);
    EXPECT_EQ(from_base64(pieces), bytes);
  }
}

TEST(Base64, ALongTextMayHaveLineBreaksAndNothingElse) {
  const std::string bytes = bytes_of_every_value(301);
  const std::string text = to_base64(bytes);
  for (size_t at = 0; at < text.size(); ++at) {
    EXPECT_EQ(from_base64(std::string(text).insert(at, "\r\n")), bytes);
    EXPECT_FALSE(from_base64(std::string(text).replace(at, 1, "?")).has_value());
  }
  EXPECT_FALSE(from_base64(text + "AAAA").has_value());
  EXPECT_FALSE(from_base64(text.substr(0, text.size() - 1)).has_value());
}

}  // namespace
}  // namespace waybill
