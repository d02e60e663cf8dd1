// The time as its owner last set it, and timers that run by it. Nothing here asks the system, so a
// test drives the same code that the event loop does. One thread.
#pragma once

#include <chrono>
#include <functional>
#include <optional>

#include <boost/intrusive/set.hpp>

namespace waybill {

using namespace std::chrono_literals;

using Duration = std::chrono::milliseconds;
using Time = std::chrono::sys_time<Duration>;

// Since 1970.
inline int64_t milliseconds_of(Time time) {
  return time.time_since_epoch().count();
}

class Clock;

// Calls its action once for each start(). The action may destroy the timer.
class Timer : public boost::intrusive::set_base_hook<
                  boost::intrusive::link_mode<boost::intrusive::auto_unlink>> {
 public:
  Timer(Clock& clock, std::function<void()> action) : clock_(clock), action_(std::move(action)) {}
  Timer(const Timer&) = delete;

  // Replaces any earlier start. A delay is at least a millisecond.
  void start(Duration delay);
  // Starts, unless it is due within that delay already.
  void start_within(Duration delay);
  void stop() { unlink(); }
  bool running() const { return is_linked(); }

  bool operator<(const Timer& other) const { return due_ < other.due_; }

 private:
  friend class Clock;

  Clock& clock_;
  std::function<void()> action_;
  Duration due_{};
};

class Clock {
 public:
  // The time of day, which may jump. For what is stored or shown.
  Time now() const { return now_; }
  // Time since some start, which never jumps. Timers run by it.
  Duration uptime() const { return uptime_; }

  void set(Time now, Duration uptime) {
    now_ = now;
    uptime_ = uptime;
  }
  void advance(Duration step) { set(now_ + step, uptime_ + step); }

  void run_due_timers();
  // The uptime at which the next timer is due.
  std::optional<Duration> next_due() const;

 private:
  friend class Timer;

  Time now_;
  Duration uptime_{};
  boost::intrusive::multiset<Timer, boost::intrusive::constant_time_size<false>> timers_;
};

}  // namespace waybill
