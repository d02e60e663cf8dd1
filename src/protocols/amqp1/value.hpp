// AMQP 1.0's typed values, read in place. Any thread.
#pragma once

#include <array>
#include <optional>

#include "base/bytes.hpp"

namespace waybill::amqp1 {

inline constexpr int max_depth = 32;

// Each has the format code of its widest encoding.
enum class Type : uint8_t {
  unknown = 0,
  null = 0x40,
  uint8 = 0x50,
  int8 = 0x51,
  boolean = 0x56,
  uint16 = 0x60,
  int16 = 0x61,
  uint32 = 0x70,
  int32 = 0x71,
  float32 = 0x72,
  character = 0x73,
  decimal32 = 0x74,
  uint64 = 0x80,
  int64 = 0x81,
  float64 = 0x82,
  timestamp = 0x83,
  decimal64 = 0x84,
  decimal128 = 0x94,
  uuid = 0x98,
  binary = 0xb0,
  string = 0xb1,
  symbol = 0xb3,
  list = 0xd0,
  map = 0xd1,
  array = 0xf0,
};

// What a described value is.
enum class Descriptor : uint8_t {
  none = 0,
  open = 0x10,
  begin,
  attach,
  flow,
  transfer,
  disposition,
  detach,
  end,
  close,
  error = 0x1d,
  received = 0x23,
  accepted,
  rejected,
  released,
  modified,
  source,
  target,
  coordinator = 0x30,
  declare,
  discharge,
  declared,
  transactional_state,
  sasl_mechanisms = 0x40,
  sasl_init,
  sasl_challenge,
  sasl_response,
  sasl_outcome,
  header = 0x70,
  delivery_annotations,
  message_annotations,
  properties,
  application_properties,
  data,
  amqp_sequence,
  amqp_value,
  footer,
  other = 0xff,
};

// An absent value is null. The accessors give nothing, or zero, for another type.
struct Value {
  Type type = Type::null;
  uint8_t code = 0x40;
  Bytes data;        // without its size. That of a compound starts with its count.
  Bytes descriptor;  // encoded; empty unless it is described
  Bytes encoded;     // empty in an array, whose elements share their constructor

  bool is_null() const { return type == Type::null; }
  bool is_text() const { return type == Type::string || type == Type::symbol; }
  bool is_true() const { return type == Type::boolean && (code == 0x41 || bits() != 0); }
  Bytes text() const { return is_text() ? data : Bytes(); }
  // Of a whole number or a timestamp, with the sign extended.
  uint64_t bits() const;
  std::optional<int64_t> integer() const;
  uint32_t uint32() const { return type == Type::uint32 ? static_cast<uint32_t>(bits()) : 0; }
  Descriptor described() const;

  // Of a map whose keys are texts.
  Value operator[](Bytes key) const;
  // Whether it is this symbol, or an array with it.
  bool offers(Bytes symbol) const;
};

// Fails the reader on an unknown type or a missing byte. It does not look inside a compound.
Value read_value(ByteReader& reader);
inline Value value_in(Bytes encoded) {
  ByteReader reader(encoded);
  return read_value(reader);
}

// The elements of a list or an array, or a map's keys and values in turn. Any other has none.
class Items {
 public:
  explicit Items(const Value& compound);

  bool has_more() const { return left_ > 0 && reader_.ok(); }
  uint32_t left() const { return left_; }
  // Null after the last.
  Value next();
  bool is_finished() const { return left_ == 0 && reader_.finished(); }
  // An array of values that take no bytes, so that its count is no measure of its size.
  bool is_hollow() const { return is_array_ && element_.code >> 4 == 4; }

 private:
  ByteReader reader_;
  uint32_t left_ = 0;
  bool is_array_ = false;
  Value element_;
};

template <size_t Count>
std::array<Value, Count> fields_of(const Value& list) {
  std::array<Value, Count> fields;
  Items items(list);
  for (size_t number = 0; number < Count && items.has_more(); ++number) {
    fields[number] = items.next();
  }
  return fields;
}

// All of it must decode, within max_depth levels and `budget` values, which it counts down.
bool is_well_formed(const Value& value, size_t& budget, int depth = 0);

}  // namespace waybill::amqp1
