#include <gtest/gtest.h>

#include "base/quantities.hpp"
#include "schedules/keeping.hpp"
#include "schedules/timetable.hpp"

namespace waybill::schedules {
namespace {

// The next so many times, each planned a minute after the one before.
std::vector<std::string> times_from(Bytes start, Duration every, Duration at, Bytes zone_name,
                                    size_t count) {
  const TimeZone zone = TimeZone::find(zone_name).value();
  std::vector<std::string> times;
  for (Time after = parse_time(start).value(); times.size() < count; after += 1min) {
    after = next_time(after, every, at, zone);
    times.push_back(zone.format(after).substr(5));
  }
  return times;
}

using TimeTexts = std::vector<std::string>;

TEST(Timetable, RunsFallOnTheTimeOfDayInTheZone) {
  EXPECT_EQ(times_from("2027-01-02T08:00:00+05:00", 6h, 2h, "+05:00", 3),
            (TimeTexts{"01-02T14:00:00+05:00", "01-02T20:00:00+05:00", "01-03T02:00:00+05:00"}));
}

TEST(Timetable, AWeeklyRunIsOnSunday) {
  EXPECT_EQ(times_from("2027-01-04", 168h, 2h, "+03:00", 2),
            (TimeTexts{"01-10T02:00:00+03:00", "01-17T02:00:00+03:00"}));
}

TEST(Timetable, ATimeThatIsSkippedOrComesTwiceHasOneRun) {
  EXPECT_EQ(times_from("2027-03-26T12:00:00Z", 24h, 150min, "Europe/Berlin", 3),
            (TimeTexts{"03-27T02:30:00+01:00", "03-28T03:30:00+02:00", "03-29T02:30:00+02:00"}));
  EXPECT_EQ(times_from("2027-10-29T12:00:00Z", 24h, 150min, "Europe/Berlin", 3),
            (TimeTexts{"10-30T02:30:00+02:00", "10-31T02:30:00+02:00", "11-01T02:30:00+01:00"}));
}

TEST(Timetable, ADailyRunKeepsItsTimeOfDayWhenClocksChange) {
  EXPECT_EQ(times_from("2027-03-27T12:00:00Z", 24h, 4h, "Europe/Berlin", 1),
            TimeTexts{"03-28T04:00:00+02:00"});
  EXPECT_EQ(times_from("2027-10-30T12:00:00Z", 24h, 4h, "Europe/Berlin", 2),
            (TimeTexts{"10-31T04:00:00+01:00", "11-01T04:00:00+01:00"}));
}

TEST(Series, OnlyItsOwnOldestAreSurplusAndNeverTheOneJustMade) {
  const Series series("night", "1a2b3c4d-5e6f", 2);
  const auto of_day = [&](int day) { return series.name_for(Time(std::chrono::days(day))); };
  EXPECT_EQ(of_day(1), "night-1a2b3c4d-19700102T000000Z.backup");
  const std::vector<std::string> names{of_day(9),
                                       of_day(1),
                                       of_day(7),
                                       of_day(8),
                                       of_day(2) + ".part",
                                       "night-ffffffff-19700101T000000Z.backup",
                                       "night-1a2b3c4d-x-1a2b3c4d-19700101T000000Z.backup"};
  EXPECT_EQ(series.surplus(names, of_day(1)), (TimeTexts{of_day(7), of_day(8)}));
}

}  // namespace
}  // namespace waybill::schedules
