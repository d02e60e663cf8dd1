// A message's properties, as views into their encoding (that of an AMQP 0-9-1 content header, from
// the flags on). Any thread.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <utility>

#include "base/buffer.hpp"
#include "message/field_table.hpp"

namespace waybill {

// In the order of the encoding.
enum class Property : uint8_t {
  content_type,
  content_encoding,
  headers,
  delivery_mode,
  priority,
  correlation_id,
  reply_to,
  expiration,
  message_id,
  timestamp,
  type,
  user_id,
  app_id,
  cluster_id,
};
inline constexpr size_t property_count = 14;

class Properties {
 public:
  // False if the bytes are malformed. The inside of the header table is not looked at.
  bool decode(Bytes encoded);
  std::string encode() const;
  void encode(Buffer& out) const;

  bool has(Property property) const { return (flags_ & flag(property)) != 0; }
  // Without its length. Empty if absent.
  Bytes get(Property property) const {
    return has(property) ? values_[std::to_underlying(property)] : Bytes();
  }
  // The value must outlive this object's use.
  void set(Property property, Bytes value) {
    flags_ |= flag(property);
    values_[std::to_underlying(property)] = value;
  }
  void remove(Property property) { flags_ &= ~flag(property); }

  Table headers() const { return Table(get(Property::headers)); }
  bool persistent() const { return octet(Property::delivery_mode) == 2; }
  uint8_t priority() const { return octet(Property::priority); }

 private:
  static constexpr unsigned flag(Property property) {
    return 0x8000U >> std::to_underlying(property);
  }
  uint8_t octet(Property property) const { return has(property) ? get(property)[0] : 0; }

  uint16_t flags_ = 0;
  std::array<Bytes, property_count> values_;
};

}  // namespace waybill
