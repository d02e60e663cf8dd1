// Writes methods, contents and errors into an output buffer. Any thread.
#pragma once

#include <utility>

#include "base/buffer.hpp"
#include "base/error.hpp"
#include "message/message.hpp"
#include "protocols/amqp/frame.hpp"

namespace waybill::amqp {

// One method frame, which is whole when the writer is destroyed.
class MethodWriter {
 public:
  // `room` is what its fields may take beyond four short strings and a few numbers.
  MethodWriter(Buffer& out, uint16_t channel, Method method, size_t room = 0)
      : out_(out), start_(out.reserve(usual_room + room)) {
    at_ =
        put_big(put_frame_front(start_, FrameType::method, channel, 0), std::to_underlying(method));
  }
  MethodWriter(const MethodWriter&) = delete;
  ~MethodWriter() {
    put_big(start_ + 3, static_cast<uint32_t>(at_ - start_ - frame_front_size));
    out_.commit(put(at_, frame_end));
  }

  MethodWriter& u8(uint8_t value) { return ends_at(put(at_, value)); }
  MethodWriter& u16(uint16_t value) { return ends_at(put_big(at_, value)); }
  MethodWriter& u32(uint32_t value) { return ends_at(put_big(at_, value)); }
  MethodWriter& u64(uint64_t value) { return ends_at(put_big(at_, value)); }
  MethodWriter& flag(bool value) { return u8(value ? 1 : 0); }
  MethodWriter& count(uint64_t value) { return u32(std::min<uint64_t>(value, UINT32_MAX)); }
  MethodWriter& short_string(Bytes text) { return ends_at(put_short_string(at_, text)); }
  MethodWriter& long_string(Bytes text) { return u32(text.size()).ends_at(put_bytes(at_, text)); }

 private:
  static constexpr size_t usual_room = 4 * 256 + 64;

  MethodWriter& ends_at(char* end) {
    at_ = end;
    return *this;
  }

  Buffer& out_;
  char* const start_;
  char* at_;
};

// One with no fields.
inline void write_method(Buffer& out, uint16_t channel, Method method) {
  const MethodWriter writer(out, channel, method);
}

// The header frame and the body frames that follow a method.
inline void write_content(Buffer& out, uint16_t channel, const Message& message, size_t frame_max) {
  constexpr size_t header_front_size = 12;
  const size_t header_size = header_front_size + message.properties.size();
  const size_t most_frames = 2 + message.body.size() / (least_frame_max / 2);
  char* to = out.reserve(header_size + message.body.size() + most_frames * frame_overhead);
  to = put_frame_front(to, FrameType::header, channel, header_size);
  to = put_big(put_big(to, uint32_t{basic_class} << 16), uint64_t{message.body.size()});
  to = put(put_bytes(to, message.properties), frame_end);
  for (Bytes rest = message.body; !rest.empty();) {
    const size_t size = std::min(rest.size(), frame_max - frame_overhead);
    to = put_frame_front(to, FrameType::body, channel, size);
    to = put(put_bytes(to, Bytes(rest.data(), size)), frame_end);
    rest.remove_prefix(size);
  }
  out.commit(to);
}

void write_heartbeat(Buffer& out);

// Whether the error closes the channel only, and not the connection.
bool is_soft(const Error& error);
// "NOT_FOUND - no queue…"
std::string reply_text(const Error& error);
// On channel zero it closes the connection.
void write_close(Buffer& out, uint16_t channel, const Error& error, Method cause);

}  // namespace waybill::amqp
