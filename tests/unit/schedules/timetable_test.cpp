#include "schedules/timetable.hpp"

#include <gtest/gtest.h>

#include "base/quantities.hpp"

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

}  // namespace
}  // namespace waybill::schedules
