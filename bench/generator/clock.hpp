// Time as plain nanoseconds, the form in which it travels in message bodies.
#pragma once

#include <cstdint>
#include <ctime>

#include "wire/failure.hpp"

namespace bench {

inline constexpr uint64_t second_ns = 1'000'000'000;
inline constexpr uint64_t millisecond_ns = 1'000'000;
inline constexpr uint64_t never_ns = UINT64_MAX;

inline uint64_t clock_ns(clockid_t clock = CLOCK_MONOTONIC) {
  timespec time{};
  if (clock_gettime(clock, &time) != 0) {
    fail_errno("clock_gettime");
  }
  return static_cast<uint64_t>(time.tv_sec) * second_ns + static_cast<uint64_t>(time.tv_nsec);
}

inline uint64_t to_ns(double seconds) {
  return static_cast<uint64_t>(seconds * 1e9);
}

inline double to_seconds(uint64_t ns) {
  return static_cast<double>(ns) / 1e9;
}

}  // namespace bench
