#include "base/text.hpp"

#include <array>

#include <gtest/gtest.h>

#include "base/bytes.hpp"

namespace waybill {
namespace {

TEST(Text, IsCutAtTheLastWholeCharacter) {
  const std::string text = "aя€😀z";  // of one, two, three, four and one bytes
  constexpr std::array<size_t, 13> kept{0, 1, 1, 3, 3, 3, 6, 6, 6, 6, 10, 11, 11};
  for (size_t size = 0; size < kept.size(); ++size) {
    EXPECT_EQ(cut_between_characters(text, size), text.substr(0, kept[size])) << size;
  }
  EXPECT_EQ(cut_between_characters("\x80\x80\x80", 2), "");
}

TEST(Text, OnlyControlCharactersAreEscaped) {
  EXPECT_EQ(escape_controls("я\n\x1b[0m\x7f ~"), R"(я\x0a\x1b[0m\x7f ~)");
}

TEST(Text, TheNearestWordTakesTheFewestEdits) {
  constexpr std::array<std::string_view, 3> keys{"data", "heartbeat", "listen"};
  EXPECT_EQ(nearest("hartbeet", keys), "heartbeat");
  EXPECT_EQ(nearest("listens", keys), "listen");
  EXPECT_EQ(nearest("", keys), "data");
}

TEST(Text, ANumberMustBeWholeAndFit) {
  EXPECT_EQ(parse_number<uint8_t>("255").value(), 255);
  for (const Bytes text : {"256", "-1", "1x", " 1", ""}) {
    EXPECT_FALSE(parse_number<uint8_t>(text)) << text;
  }
}

}  // namespace
}  // namespace waybill
