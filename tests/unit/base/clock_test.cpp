#include "base/clock.hpp"

#include <memory>

#include <gtest/gtest.h>

namespace waybill {
namespace {

class Timers : public testing::Test {
 protected:
  // Returns the timers that have run so far.
  std::string after(Duration time) {
    clock.advance(time);
    clock.run_due_timers();
    return ran;
  }

  Clock clock;
  std::string ran;
  Timer a{clock, [this] { ran += 'a'; }};
  Timer b{clock, [this] { ran += 'b'; }};
};

TEST_F(Timers, RunOnceEachWhenDueAndInOrder) {
  a.start(20ms);
  b.start(10ms);
  EXPECT_EQ(clock.next_due().value(), 10ms);
  EXPECT_EQ(after(9ms), "");
  EXPECT_EQ(after(11ms), "ba");
  EXPECT_EQ(after(1h), "ba");
  EXPECT_FALSE(clock.next_due());
}

TEST_F(Timers, StartReplacesButStartWithinOnlyBringsForward) {
  a.start(10ms);
  a.start(30ms);
  b.start_within(50ms);
  b.start_within(20ms);
  b.start_within(40ms);
  EXPECT_EQ(after(20ms), "b");
  EXPECT_EQ(after(10ms), "ba");
}

TEST_F(Timers, OneThatIsStoppedOrDestroyedNeverRuns) {
  a.start(1ms);
  a.stop();
  Timer(clock, [this] { ran += 'c'; }).start(1ms);
  EXPECT_EQ(after(1s), "");
}

TEST_F(Timers, AnActionMayDestroyItsTimer) {
  std::unique_ptr<Timer> timer;
  timer = std::make_unique<Timer>(clock, [&, text = std::string(40, 'x')] {
    timer.reset();
    ran = text;
  });
  timer->start(1ms);
  EXPECT_EQ(after(1ms), std::string(40, 'x'));
}

TEST_F(Timers, NoDelayStillWaitsSoThatARestartCannotSpin) {
  a.start(0ms);
  EXPECT_EQ(after(0ms), "");
  EXPECT_EQ(after(1ms), "a");
}

TEST_F(Timers, IgnoreAJumpInTheTimeOfDay) {
  a.start(1s);
  clock.set(clock.now() + 24h, clock.uptime());
  EXPECT_EQ(after(999ms), "");
  EXPECT_EQ(after(1ms), "a");
}

}  // namespace
}  // namespace waybill
