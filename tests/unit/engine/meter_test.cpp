#include "engine/meter.hpp"

#include <gtest/gtest.h>

namespace waybill::engine {
namespace {

TEST(Meter, GivesTheRateBetweenItsLastTwoSamples) {
  Meter meter;
  meter.set(Count::ready, 100);
  meter.sample(5s, true);
  meter.set(Count::ready, 40);
  meter.sample(10s, true);
  EXPECT_EQ(meter.rate(Count::ready), -12);
  meter.sample(15s, true);
  EXPECT_EQ(meter.rate(Count::ready), 0);
  EXPECT_EQ(meter.history().size(), 2);
}

TEST(Meter, RemembersADayInAFewHundredSamples) {
  Meter meter;
  const std::chrono::seconds end = 72h;
  for (auto now = Meter::interval; now <= end; now += Meter::interval) {
    meter.set(Count::publish, now.count());
    meter.sample(now, true);
  }
  const auto history = meter.history();
  EXPECT_LT(history.size(), 400);
  EXPECT_LE(history.front().uptime, end - Meter::memory);
  EXPECT_EQ(history.back().uptime, end);
  for (size_t index = 1; index < history.size(); ++index) {
    const Meter::Sample& sample = history[index];
    EXPECT_EQ(sample.counts[Count::publish], sample.uptime.count());
    EXPECT_LE(sample.uptime - history[index - 1].uptime, end - sample.uptime < 9min ? 5s : 10min);
  }
}

}  // namespace
}  // namespace waybill::engine
