#include "base/clock.hpp"

namespace waybill {

void Timer::start(Duration delay) {
  unlink();
  due_ = clock_.uptime() + std::max(delay, 1ms);
  clock_.timers_.insert(*this);
}

void Timer::start_within(Duration delay) {
  if (!running() || due_ > clock_.uptime() + std::max(delay, 1ms)) {
    start(delay);
  }
}

void Clock::run_due_timers() {
  while (!timers_.empty() && timers_.begin()->due_ <= uptime_) {
    Timer& timer = *timers_.begin();
    timer.unlink();
    const auto action = timer.action_;  // outlives a timer that its action destroys
    action();
  }
}

std::optional<Duration> Clock::next_due() const {
  return timers_.empty() ? std::nullopt : std::optional(timers_.begin()->due_);
}

}  // namespace waybill
