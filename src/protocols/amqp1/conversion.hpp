// AMQP 1.0's values as the typed fields of a stored message, and back. Any thread.
#pragma once

#include "message/field_table.hpp"
#include "protocols/amqp1/writer.hpp"

namespace waybill::amqp1 {

// These take values that are well formed.

// As people write it: a text, digits, a UUID, or hexadecimal for bytes that are no text. The result
// may lie in `room`.
Bytes spell(const Value& value, std::string& room);
// Keys become text. One of over 255 bytes is left out.
TableWriter table_of(const Value& map);
void append_items(ArrayWriter& array, const Value& list);

// In a JMS map or stream, the type 'u' is a character.
void write_field(Writer& out, const Field& field, bool is_in_body);
// A string must be UTF-8, so other bytes become a binary.
void write_text(Writer& out, Bytes text);

}  // namespace waybill::amqp1
