// A message as it travels: its sections, as views. Any thread.
#pragma once

#include "base/buffer.hpp"
#include "base/error.hpp"
#include "protocols/amqp1/value.hpp"

namespace waybill::amqp1 {

inline constexpr size_t max_values_in_message = 1'000'000;

// The fields of the properties section.
enum Standard : uint8_t {
  message_id,
  user_id,
  to,
  subject,
  reply_to,
  correlation_id,
  content_type,
  content_encoding,
  absolute_expiry_time,
  creation_time,
  group_id,
  group_sequence,
  reply_to_group_id,
  standard_count,
};

// The message annotations of the JMS mapping, Artemis and RabbitMQ.
namespace annotation {
inline constexpr Bytes message_type = "x-opt-jms-msg-type";
inline constexpr Bytes destination_type = "x-opt-jms-dest";
inline constexpr Bytes reply_type = "x-opt-jms-reply-to";
inline constexpr Bytes delivery_time = "x-opt-delivery-time";
inline constexpr Bytes delivery_delay = "x-opt-delivery-delay";
inline constexpr Bytes exchange = "x-exchange";
inline constexpr Bytes routing_key = "x-routing-key";
}  // namespace annotation

// The values of annotation::message_type.
enum class MessageType : uint8_t { plain, object, map, bytes, stream, text };

struct Sections {
  // Each must be well formed, of its proper type and in its place.
  Result<> read(Bytes encoded);

  Value header;
  Value annotations;
  Value properties;
  Value application_properties;
  Bytes head;  // the last three, encoded
  Value first_body;
  Bytes body;  // all of its sections, encoded
  Bytes footer;
};

// What is stored beside a message's JMS view, so that it leaves as it came.
struct Original {
  static constexpr char owner = 'A';

  // Empty unless it came over AMQP 1.0.
  static std::optional<Original> decode(Bytes native);
  void encode(Buffer& to) const;

  uint64_t body_checksum = 0;  // a step of a route, or an operator, may replace the body
  bool has_whole_body = false;
  Bytes head;
  Bytes body;  // its sections, or only what stands before the stored body
  Bytes footer;
};

}  // namespace waybill::amqp1
