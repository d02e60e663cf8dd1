// Where a record lies. A position is never used twice, even when its file is. Any thread.
#pragma once

#include <cstdint>
#include <utility>

namespace waybill::storage {

// The top bit tells the spill's segments from the journal's. Zero is no segment.
enum class SegmentId : uint32_t {};
enum class Position : uint64_t {};

inline constexpr uint32_t spill_bit = 1U << 31;

constexpr SegmentId next(SegmentId segment) {
  return SegmentId{std::to_underlying(segment) + 1};
}

constexpr Position position_at(SegmentId segment, uint32_t offset) {
  return Position{uint64_t{std::to_underlying(segment)} << 32 | offset};
}

constexpr SegmentId segment_of(Position position) {
  return SegmentId{static_cast<uint32_t>(std::to_underlying(position) >> 32)};
}

constexpr uint32_t offset_of(Position position) {
  return static_cast<uint32_t>(std::to_underlying(position));
}

constexpr Position operator+(Position position, uint64_t bytes) {
  return Position{std::to_underlying(position) + bytes};
}

constexpr bool in_journal(SegmentId segment) {
  return (std::to_underlying(segment) & spill_bit) == 0;
}

constexpr bool in_journal(Position position) {
  return in_journal(segment_of(position));
}

// A whole record, header included.
struct Extent {
  Position position{};
  uint32_t size = 0;

  bool operator==(const Extent&) const = default;
};

}  // namespace waybill::storage
