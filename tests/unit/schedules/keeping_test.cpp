#include "schedules/keeping.hpp"

#include <gtest/gtest.h>

namespace waybill::schedules {
namespace {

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
  EXPECT_EQ(series.surplus(names, of_day(1)), (std::vector<std::string>{of_day(7), of_day(8)}));
}

}  // namespace
}  // namespace waybill::schedules
