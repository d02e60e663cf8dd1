#include "base/text.hpp"

#include <array>

#include <gtest/gtest.h>

#include "base/bytes.hpp"
#include "base/quantities.hpp"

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

TEST(Quantities, SizesTakeBinaryAndDecimalUnits) {
  EXPECT_EQ(parse_size("512").value(), 512U);
  EXPECT_EQ(parse_size("16MiB").value(), 16 * mib);
  EXPECT_EQ(parse_size(" 1.5 kib ").value(), 1536U);
  EXPECT_EQ(parse_size("2GB").value(), 2'000'000'000U);
}

TEST(Quantities, ABadSizeIsQuotedInTheError) {
  for (const Bytes text : {"", "MiB", "-1", "1.2.3KB", "5 parsecs", "1e3", "99999999TiB"}) {
    const auto size = parse_size(text);
    ASSERT_FALSE(size) << text;
    EXPECT_TRUE(size.error().text.starts_with('"' + std::string(text) + '"'));
  }
}

TEST(Quantities, ATimeNeedsItsUnit) {
  EXPECT_EQ(parse_duration("500ms").value(), 500ms);
  EXPECT_EQ(parse_duration("0.25s").value(), 250ms);
  EXPECT_EQ(parse_duration("5m").value(), 5min);
  EXPECT_EQ(parse_duration("2 h").value(), 2h);
  EXPECT_EQ(parse_duration("7d").value(), 168h);
  for (const Bytes text : {"30", "s", "-1s", "1MiB", "999999999999d"}) {
    EXPECT_FALSE(parse_duration(text)) << text;
  }
}

TEST(Quantities, ADateIsInUtcUnlessItSaysOtherwise) {
  using namespace std::chrono;
  const Time day = sys_days(2027y / 1 / 2);
  const std::vector<std::pair<Bytes, Time>> examples{
      {"0", Time()},
      {"1798848000000", day},
      {"2027-01-02", day},
      {"2027-01-02T09:30", day + 9h + 30min},
      {"2027-01-02 09:30:15", day + 9h + 30min + 15s},
      {"2027-01-02T09:30:15.25Z", day + 9h + 30min + 15'250ms},
      {"2027-01-02T09:30:15.123456+05:00", day + 4h + 30min + 15'123ms},
      {"2027-01-02T00:00-0330", day + 3h + 30min},
      {"2027-01-02T00:00+01", day - 1h},
      {"2028-02-29", sys_days(2028y / 2 / 29)}};
  for (const auto& [text, time] : examples) {
    EXPECT_EQ(parse_time(text).value_or(Time::max()), time) << text;
  }
}

TEST(Quantities, ABadDateIsQuotedInTheError) {
  for (const Bytes text :
       {"", "-1", "yesterday", "2027-01", "2027-02-29", "2027-13-01", "1969-12-31", "2027-01-02T",
        "2027-01-02T09", "2027-01-02T24:00", "2027-01-02T09:60", "2027-01-02T09:30:15.",
        "2027-01-02T09:30Zulu", "T09:30", "99999999999999999999"}) {
    const auto time = parse_time(text);
    ASSERT_FALSE(time) << text;
    EXPECT_TRUE(time.error().text.starts_with('"' + std::string(text) + '"'));
  }
}

TEST(Quantities, ASizeIsShownInTheLargestUnitThatItFills) {
  EXPECT_EQ(format_size(0), "0 B");
  EXPECT_EQ(format_size(1023), "1023 B");
  EXPECT_EQ(format_size(kib), "1 KiB");
  EXPECT_EQ(format_size(1536 * mib), "1.5 GiB");
}

}  // namespace
}  // namespace waybill
