// How each version of STOMP spells the names and values of headers. Any thread.
#pragma once

#include <array>

#include "base/bytes.hpp"
#include "base/error.hpp"

namespace waybill::stomp {

enum class Version : uint8_t { v1_0, v1_1, v1_2 };
inline constexpr std::array<Bytes, 3> version_names{"1.0", "1.1", "1.2"};

// The first byte that may need a closer look, or `end`: a colon, a backslash, or one of the control
// characters up to CR. Headers are too short for a call to memchr to pay, let alone one for each.
inline const char* skip_plain(const char* at, const char* end) {
  constexpr uint64_t ones = 0x0101'0101'0101'0101;
  // Marks the first byte below the limit for certain, and perhaps later ones.
  const auto below = [](uint64_t word, uint64_t limit) { return (word - ones * limit) & ~word; };
  for (; end - at >= 8; at += 8) {
    const auto word = load<uint64_t>(at);
    const uint64_t marks =
        (below(word, '\r' + 1) | below(word ^ ones * ':', 1) | below(word ^ ones * '\\', 1)) &
        ones * 0x80;
    if (marks != 0) {
      return at + std::countr_zero(marks) / 8;
    }
  }
  while (at != end && static_cast<uint8_t>(*at) > '\r' && *at != ':' && *at != '\\') {
    ++at;
  }
  return at;
}

inline bool is_plain(Bytes text) {
  const char* end = text.data() + text.size();
  return skip_plain(text.data(), end) == end;
}

// `to` must have room for the text. Returns the end of what it wrote.
Result<char*> put_unescaped(char* to, Bytes text, Version version);

// `to` must have room for twice the text. What the version cannot carry becomes a space.
char* put_escaped(char* to, Bytes text, Version version);

// Whether the name would arrive as it is.
bool can_carry_name(Bytes name, Version version);

}  // namespace waybill::stomp
