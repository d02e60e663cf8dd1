// MQTT's packets: their types and reason codes, and where one ends. Any thread.
#pragma once

#include <string>

#include "base/buffer.hpp"
#include "base/error.hpp"

namespace waybill::mqtt {

enum class Version : uint8_t { v3_1 = 3, v3_1_1, v5 };

enum class Type : uint8_t {
  reserved,
  connect,
  connack,
  publish,
  puback,
  pubrec,
  pubrel,
  pubcomp,
  subscribe,
  suback,
  unsubscribe,
  unsuback,
  pingreq,
  pingresp,
  disconnect,
  auth,
};

enum class Code : uint8_t {
  success = 0x00,
  no_matching_subscribers = 0x10,
  no_subscription_existed = 0x11,
  failure = 0x80,  // and all from here on
  malformed = 0x81,
  protocol_error = 0x82,
  not_accepted = 0x83,
  unsupported_version = 0x84,
  bad_client_id = 0x85,
  bad_login = 0x86,
  not_authorized = 0x87,
  shutting_down = 0x8b,
  bad_authentication_method = 0x8c,
  keep_alive_timeout = 0x8d,
  taken_over = 0x8e,
  packet_id_not_found = 0x92,
  bad_topic_alias = 0x94,
  too_large = 0x95,
  quota_exceeded = 0x97,
  administrative_action = 0x98,
  // Ours: the peer is so out of step that the connection is closed without a word.
  unexpected = 0xff,
};

struct Fault {
  Code code;
  std::string text;      // for the log
  bool is_told = false;  // to the client as well, in MQTT 5
};

template <typename T = void>
using Checked = std::expected<T, Fault>;

[[gnu::cold]] inline std::unexpected<Fault> fault(Code code, Bytes text) {
  return std::unexpected(Fault{code, std::string(text)});
}

// The flags of a PUBLISH, besides its QoS.
inline constexpr uint8_t retain_flag = 1;
inline constexpr uint8_t dup_flag = 8;

inline constexpr size_t max_header_size = 5;
inline constexpr size_t max_body_size = 268'435'455;

struct Packet {
  Type type() const { return static_cast<Type>(first >> 4); }
  uint8_t flags() const { return first & 0x0f; }

  uint8_t first = 0;
  // With its header. Zero until that is whole, and SIZE_MAX if it is malformed.
  size_t size = 0;
  Bytes body;  // as much as has come
};

inline Packet next_packet(Bytes bytes) {
  size_t length = 0;
  for (size_t at = 1; at < bytes.size(); ++at) {
    const auto byte = static_cast<uint8_t>(bytes[at]);
    length |= size_t{byte & 0x7fU} << 7 * (at - 1);
    if (byte < 0x80) {
      return {static_cast<uint8_t>(bytes[0]), at + 1 + length, bytes.substr(at + 1, length)};
    }
    if (at == max_header_size - 1) {
      return {.size = SIZE_MAX};
    }
  }
  return {};
}

constexpr size_t varint_size(size_t value) {
  return (std::bit_width(value | 1) + 6) / 7;
}

constexpr size_t packet_size(size_t body_size) {
  return 1 + varint_size(body_size) + body_size;
}

inline char* put_header(char* to, Type type, unsigned flags, size_t body_size) {
  *to = static_cast<char>(std::to_underlying(type) << 4 | flags);
  return put_varint(to + 1, body_size);
}

// At most 65,535 bytes.
inline char* put_string(char* to, Bytes text) {
  return put_bytes(put_big(to, static_cast<uint16_t>(text.size())), text);
}

inline void append_string(Buffer& out, Bytes text) {
  out.commit(put_string(out.reserve(2 + text.size()), text));
}

inline void write_packet(Buffer& out, Type type, Bytes body = {}, unsigned flags = 0) {
  char* to = out.reserve(max_header_size + body.size());
  out.commit(put_bytes(put_header(to, type, flags, body.size()), body));
}

// PUBACK, PUBREC, PUBREL or PUBCOMP.
inline void write_receipt(Buffer& out, Version version, Type type, uint16_t id,
                          Code code = Code::success) {
  const bool has_code = version == Version::v5 && code != Code::success;
  char* to = put_header(out.reserve(5), type, type == Type::pubrel ? 2 : 0, has_code ? 3 : 2);
  to = put_big(to, id);
  out.commit(has_code ? put(to, code) : to);
}

}  // namespace waybill::mqtt
