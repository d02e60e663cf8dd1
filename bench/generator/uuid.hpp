// Ids that look like random UUIDs, and compress as badly, but follow from a message's number. So
// the runner can ask for any message by its id: runner/generator.py has the same function.
#pragma once

#include <cstddef>
#include <cstdint>

namespace bench {

inline constexpr size_t uuid_size = 36;

// A step of SplitMix64. It is one to one, so distinct numbers give distinct ids.
constexpr uint64_t scramble(uint64_t value) {
  value += 0x9e3779b97f4a7c15;
  value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
  value = (value ^ value >> 27) * 0x94d049bb133111eb;
  return value ^ value >> 31;
}

inline void write_uuid(char* to, uint64_t number) {
  auto write_hex = [to](size_t at, size_t digits, uint64_t value) {
    for (; digits > 0; --digits, value >>= 4) {
      to[at + digits - 1] = "0123456789abcdef"[value & 15];
    }
  };
  uint64_t high = scramble(number);
  uint64_t low = scramble(high);
  write_hex(0, 8, high >> 32);
  write_hex(9, 4, high >> 16);
  write_hex(14, 4, high);
  write_hex(19, 4, low >> 48);
  write_hex(24, 12, low);
  to[8] = to[13] = to[18] = to[23] = '-';
}

}  // namespace bench
