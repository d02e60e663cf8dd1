#include "message/properties.hpp"

namespace waybill {
namespace {

constexpr unsigned known_flags = 0xfffc;

// Zero where the value carries its length.
constexpr size_t fixed_size(Property property) {
  if (property == Property::delivery_mode || property == Property::priority) {
    return 1;
  }
  return property == Property::timestamp ? 8 : 0;
}

}  // namespace

bool Properties::decode(Bytes encoded) {
  ByteReader reader(encoded);
  flags_ = reader.big<uint16_t>();
  if ((flags_ & ~known_flags) != 0) {
    return false;
  }
  for (uint16_t left = flags_; left != 0;) {
    const auto property = static_cast<Property>(std::countl_zero(left));
    left &= ~flag(property);
    Bytes& value = values_[std::to_underlying(property)];
    if (const size_t size = fixed_size(property)) {
      value = reader.bytes(size);
    } else {
      value = property == Property::headers ? reader.long_string() : reader.short_string();
    }
  }
  return reader.finished();
}

std::string Properties::encode() const {
  Buffer out;
  encode(out);
  return std::string(out.view());
}

void Properties::encode(Buffer& out) const {
  out.append_value(std::byteswap(flags_));
  for (size_t index = 0; index < property_count; ++index) {
    const auto property = static_cast<Property>(index);
    if (!has(property)) {
      continue;
    }
    const Bytes value = get(property);
    if (property == Property::headers) {
      out.append_value(std::byteswap(static_cast<uint32_t>(value.size())));
    } else if (fixed_size(property) == 0) {
      out.append_value(static_cast<uint8_t>(value.size()));
    }
    out.append(value);
  }
}

}  // namespace waybill
