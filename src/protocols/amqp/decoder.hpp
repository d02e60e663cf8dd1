// Splits bytes into frames and reads a method's fields, trusting no length. Any thread.
#pragma once

#include <array>
#include <optional>

#include "base/error.hpp"
#include "message/field_table.hpp"
#include "protocols/amqp/frame.hpp"

namespace waybill::amqp {

std::unexpected<Error> bad_frame(const Frame& frame, Bytes fault);
std::unexpected<Error> unexpected_frame(const Frame& frame);
// Why next_frame() gave nothing: no error if the frame is merely not whole yet.
Result<> explain_missing_frame(Bytes bytes, size_t frame_max);

// Like RabbitMQ, it lets a payload fill frame_max, for clients that forget the frame's own bytes.
inline std::optional<Frame> next_frame(Bytes bytes, size_t frame_max) {
  if (bytes.size() < frame_overhead) {
    return std::nullopt;
  }
  const size_t size = load_big<uint32_t>(bytes.data() + 3);
  if (size > frame_max || bytes.size() < size + frame_overhead ||
      bytes[frame_front_size + size] != frame_end) [[unlikely]] {
    return std::nullopt;
  }
  return Frame{load<FrameType>(bytes.data()), load_big<uint16_t>(bytes.data() + 1),
               Bytes(bytes.data() + frame_front_size, size)};
}

// Read all fields, then call finish() before using any.
class MethodFields : public ByteReader {
 public:
  explicit MethodFields(const Frame& frame)
      : ByteReader(frame.payload.substr(sizeof(Method))), all_(rest()) {}

  // Bits share an octet, the first in its lowest place.
  template <size_t Count>
  std::array<bool, Count> flags() {
    const auto octet = read<uint8_t>();
    std::array<bool, Count> bits{};
    for (size_t bit = 0; bit < Count; ++bit) {
      bits[bit] = (octet >> bit & 1) != 0;
    }
    return bits;
  }

  // A method has at most one.
  Table table() {
    table_ = Table(long_string());
    return table_;
  }

  Result<> finish() const {
    if (!finished()) [[unlikely]] {
      return undecodable();
    }
    return table_.empty() ? Result<>() : check_table(table_);
  }

 private:
  std::unexpected<Error> undecodable() const;

  Bytes all_;
  Table table_;
};

}  // namespace waybill::amqp
