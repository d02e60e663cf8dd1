// Big-endian and textual numbers, as the wire protocols write them.
#pragma once

#include <charconv>
#include <cstdint>
#include <string>
#include <string_view>

#include "wire/failure.hpp"

namespace bench {

using Bytes = std::string_view;

template <size_t Width>
void store_be(char* to, uint64_t value) {
  for (size_t i = 0; i < Width; ++i) {
    to[i] = static_cast<char>(value >> (8 * (Width - 1 - i)));
  }
}

template <size_t Width>
std::string be(uint64_t value) {
  std::string text(Width, 0);
  store_be<Width>(text.data(), value);
  return text;
}

template <size_t Width>
uint64_t load_be(Bytes from, size_t at) {
  if (at + Width > from.size()) {
    fail("truncated frame");
  }
  uint64_t value = 0;
  for (size_t i = 0; i < Width; ++i) {
    value = value << 8 | static_cast<uint8_t>(from[at + i]);
  }
  return value;
}

inline uint64_t number(Bytes text, int base = 10) {
  uint64_t value = 0;
  auto [end, error] = std::from_chars(text.begin(), text.end(), value, base);
  if (error != std::errc{} || end != text.end()) {
    fail("not a number: " + std::string(text));
  }
  return value;
}

}  // namespace bench
