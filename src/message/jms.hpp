// How a stored message keeps what JMS has and AMQP 0-9-1 lacks. Any thread.
#pragma once

#include "message/message.hpp"
#include "message/properties.hpp"

namespace waybill::jms {

enum class BodyKind : uint8_t { none, text, bytes, map, stream, object };

inline constexpr uint8_t default_priority = 4;

namespace header {
inline constexpr Bytes group_id = "JMSXGroupID";
inline constexpr Bytes artemis_group_id = "_AMQ_GROUP_ID";
inline constexpr Bytes group_sequence = "JMSXGroupSeq";
// For values that are too long for their properties.
inline constexpr Bytes message_id = "JMSMessageID";
inline constexpr Bytes correlation_id = "JMSCorrelationID";
inline constexpr Bytes type = "JMSType";
}  // namespace header

// Annotations.
namespace note {
inline constexpr Bytes kind = "j";  // one byte: a BodyKind, and these
inline constexpr uint8_t kind_bits = 0x0f;
inline constexpr uint8_t is_certain = 0x40;        // else a text has yet to prove to be UTF-8
inline constexpr uint8_t has_implied_type = 0x80;  // its content type is not its sender's
inline constexpr Bytes timestamp = "jt";
inline constexpr Bytes expiration = "je";
inline constexpr Bytes values = "jv";  // a checksum of the body, and a map's or stream's own types
inline constexpr Bytes native = "jn";
}  // namespace note

// A property, or the header that stands in for it.
Bytes long_property(const Properties& properties, Property property, Bytes header);

// In milliseconds since 1970, and zero if it has none.
int64_t timestamp_of(const Message& message, const Properties& properties);
int64_t expiration_of(const Message& message, const Properties& properties);

// Empty if it is in none.
Bytes group_of(Table headers);
int32_t group_sequence_of(Table headers);

}  // namespace waybill::jms
