// The frames and methods of AMQP 0-9-1. Any thread.
#pragma once

#include "base/bytes.hpp"

namespace waybill::amqp {

inline constexpr Bytes protocol_header("AMQP\0\0\x09\x01", 8);

enum class FrameType : uint8_t { method = 1, header = 2, body = 3, heartbeat = 8 };

inline constexpr char frame_end = '\xce';
inline constexpr size_t frame_front_size = 7;
inline constexpr size_t frame_overhead = 8;
inline constexpr uint32_t least_frame_max = 4096;
inline constexpr uint32_t most_frame_max = 131072;
inline constexpr uint16_t most_channels = 2047;

struct Frame {
  FrameType type;
  uint16_t channel;
  Bytes payload;
};

inline constexpr uint16_t basic_class = 60;

// The class is in the high half. A method's `-ok` is the next number, unless it is listed.
enum class Method : uint32_t {
  none = 0,
  connection_start = 10 << 16 | 10,
  connection_start_ok = 10 << 16 | 11,
  connection_tune = 10 << 16 | 30,
  connection_tune_ok = 10 << 16 | 31,
  connection_open = 10 << 16 | 40,
  connection_close = 10 << 16 | 50,
  connection_close_ok = 10 << 16 | 51,
  connection_blocked = 10 << 16 | 60,
  connection_unblocked = 10 << 16 | 61,
  connection_update_secret = 10 << 16 | 70,
  channel_open = 20 << 16 | 10,
  channel_flow = 20 << 16 | 20,
  channel_close = 20 << 16 | 40,
  channel_close_ok = 20 << 16 | 41,
  access_request = 30 << 16 | 10,
  exchange_declare = 40 << 16 | 10,
  exchange_delete = 40 << 16 | 20,
  exchange_bind = 40 << 16 | 30,
  exchange_unbind = 40 << 16 | 40,
  exchange_unbind_ok = 40 << 16 | 51,
  queue_declare = 50 << 16 | 10,
  queue_bind = 50 << 16 | 20,
  queue_purge = 50 << 16 | 30,
  queue_delete = 50 << 16 | 40,
  queue_unbind = 50 << 16 | 50,
  basic_qos = 60 << 16 | 10,
  basic_consume = 60 << 16 | 20,
  basic_cancel = 60 << 16 | 30,
  basic_cancel_ok = 60 << 16 | 31,
  basic_publish = 60 << 16 | 40,
  basic_return = 60 << 16 | 50,
  basic_deliver = 60 << 16 | 60,
  basic_get = 60 << 16 | 70,
  basic_get_empty = 60 << 16 | 72,
  basic_ack = 60 << 16 | 80,
  basic_reject = 60 << 16 | 90,
  basic_recover_async = 60 << 16 | 100,
  basic_recover = 60 << 16 | 110,
  basic_nack = 60 << 16 | 120,
  confirm_select = 85 << 16 | 10,
  tx_select = 90 << 16 | 10,
  tx_commit = 90 << 16 | 20,
  tx_rollback = 90 << 16 | 30,
};

constexpr Method ok(Method method) {
  return method == Method::exchange_unbind ? Method::exchange_unbind_ok
                                           : static_cast<Method>(static_cast<uint32_t>(method) + 1);
}

// The frame must be a method's, of at least four bytes.
inline Method method_of(const Frame& frame) {
  return static_cast<Method>(load_big<uint32_t>(frame.payload.data()));
}

inline char* put_frame_front(char* to, FrameType type, uint16_t channel, size_t payload_size) {
  return put_big(put_big(put(to, type), channel), static_cast<uint32_t>(payload_size));
}

}  // namespace waybill::amqp
