// Finds frames, and checks each before Proton or anything else reads it. Any thread.
#pragma once

#include "base/error.hpp"
#include "protocols/amqp1/value.hpp"

namespace waybill::amqp1 {

inline constexpr Bytes amqp_header("AMQP\0\1\0\0", 8);
inline constexpr Bytes sasl_header("AMQP\3\1\0\0", 8);
inline constexpr Bytes empty_frame("\0\0\0\x08\2\0\0\0", 8);
inline constexpr size_t frame_header_size = 8;
inline constexpr size_t max_frame_size = 128 * kib;
// Proton takes about a hundred bytes for each, and keeps them for as long as a link lasts.
inline constexpr size_t max_values_in_performative = 1024;

enum class FrameType : uint8_t { amqp, sasl };

struct Frame {
  size_t size = 0;  // zero while it is incomplete
  uint16_t channel = 0;
  Descriptor what = Descriptor::none;  // of an empty frame
  Value performative;
  Bytes payload;
};

// Each field of the performative has its proper type or is null, and none that is mandatory is.
Result<Frame> next_frame(Bytes bytes, FrameType type, size_t max_size);

// Returns where the frame's body goes.
inline char* put_frame_header(char* to, size_t size, FrameType type, uint16_t channel) {
  constexpr uint8_t data_offset = 2;
  return put_big(put(put(put_big(to, static_cast<uint32_t>(size)), data_offset), type), channel);
}

}  // namespace waybill::amqp1
