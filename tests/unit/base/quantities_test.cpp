#include "base/quantities.hpp"

#include <gtest/gtest.h>

#include "base/bytes.hpp"

namespace waybill {
namespace {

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
