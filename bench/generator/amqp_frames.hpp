// The part of AMQP 0-9-1's framing that the generator needs.
#pragma once

#include <string>

#include "wire/encoding.hpp"

namespace bench::amqp {

inline constexpr char method_frame = 1;
inline constexpr char header_frame = 2;
inline constexpr char body_frame = 3;
inline constexpr char heartbeat_frame = 8;
inline constexpr char frame_end = '\xce';
inline constexpr size_t frame_head_size = 7;
inline constexpr size_t frame_overhead = frame_head_size + 1;

// The class is in the high half, and the method in the low.
inline constexpr uint64_t connection_start = 10 << 16 | 10;
inline constexpr uint64_t connection_tune = 10 << 16 | 30;
inline constexpr uint64_t connection_open = 10 << 16 | 40;
inline constexpr uint64_t connection_close = 10 << 16 | 50;
inline constexpr uint64_t connection_blocked = 10 << 16 | 60;
inline constexpr uint64_t connection_unblocked = 10 << 16 | 61;
inline constexpr uint64_t channel_open = 20 << 16 | 10;
inline constexpr uint64_t channel_flow = 20 << 16 | 20;
inline constexpr uint64_t channel_close = 20 << 16 | 40;
inline constexpr uint64_t exchange_declare = 40 << 16 | 10;
inline constexpr uint64_t exchange_delete = 40 << 16 | 20;
inline constexpr uint64_t queue_declare = 50 << 16 | 10;
inline constexpr uint64_t queue_bind = 50 << 16 | 20;
inline constexpr uint64_t queue_delete = 50 << 16 | 40;
inline constexpr uint64_t basic_qos = 60 << 16 | 10;
inline constexpr uint64_t basic_consume = 60 << 16 | 20;
inline constexpr uint64_t basic_publish = 60 << 16 | 40;
inline constexpr uint64_t basic_deliver = 60 << 16 | 60;
inline constexpr uint64_t basic_ack = 60 << 16 | 80;
inline constexpr uint64_t basic_nack = 60 << 16 | 120;
inline constexpr uint64_t confirm_select = 85 << 16 | 10;

constexpr uint64_t reply_to(uint64_t method_id) {
  return method_id + 1;
}

inline std::string short_string(const std::string& text) {
  return be<1>(text.size()) + text;
}

inline std::string long_string(const std::string& text) {
  return be<4>(text.size()) + text;
}

inline std::string frame(char type, uint64_t channel, const std::string& payload) {
  return type + be<2>(channel) + long_string(payload) + frame_end;
}

// Connection methods go on channel 0, and all others on channel 1.
inline std::string method(uint64_t id, const std::string& arguments) {
  return frame(method_frame, id >> 16 == 10 ? 0 : 1, be<4>(id) + arguments);
}

}  // namespace bench::amqp
