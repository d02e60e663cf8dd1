// Waits for something by polling where that has lately paid, and by sleeping otherwise. Waking a
// thread takes a good part of a fast disk's sync, and a confirm would pay for it several times
// over. A slow disk, an idle broker and a busy machine all soon get no polling. One thread.
#pragma once

#include <chrono>
#include <thread>
#include <utility>

namespace waybill::net {

class Waiter {
 public:
  // `poll` returns whether the wait is over, and `sleep` returns when it is.
  template <typename Poll, typename Sleep>
  void wait(Poll poll, Sleep sleep) {
    if (poll()) {
      return;
    }
    const auto start = Clock::now();
    bool over = false;
    for (auto now = start; was_brief_ && !over && now >= resting_until_ && now < start + brief;) {
      std::this_thread::yield();
      over = poll_and_note(poll, now);
    }
    if (!over) {
      sleep();
      was_brief_ = Clock::now() < start + brief;
    }
  }

 private:
  using Clock = std::chrono::steady_clock;

  static constexpr std::chrono::microseconds brief{200};
  static constexpr std::chrono::milliseconds crowded{1};
  static constexpr std::chrono::milliseconds rest{50};

  // A thread that yields to a busy one waits for its whole slice, where a sleeper would be woken.
  template <typename Poll>
  bool poll_and_note(Poll& poll, Clock::time_point& now) {
    const auto before = std::exchange(now, Clock::now());
    if (now - before > crowded) {
      resting_until_ = now + rest;
    }
    return poll();
  }

  Clock::time_point resting_until_;
  bool was_brief_ = false;
};

}  // namespace waybill::net
