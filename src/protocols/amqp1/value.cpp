#include "protocols/amqp1/value.hpp"

#include <algorithm>
#include <utility>

namespace waybill::amqp1 {
namespace {

constexpr int most_descriptors = 4;

constexpr auto types_by_code = [] {
  using enum Type;
  std::array<Type, 256> types{};
  for (const Type type :
       {null,      uint8,     int8,       boolean, uint16, int16,   uint32, int32,
        float32,   character, decimal32,  uint64,  int64,  float64, uuid,   binary,
        timestamp, decimal64, decimal128, string,  symbol, list,    map,    array}) {
    types[std::to_underlying(type)] = type;
  }
  types[0x41] = types[0x42] = boolean;
  types[0x43] = types[0x52] = uint32;
  types[0x44] = types[0x53] = uint64;
  types[0x54] = int32;
  types[0x55] = int64;
  types[0xa0] = binary;
  types[0xa1] = string;
  types[0xa3] = symbol;
  types[0x45] = types[0xc0] = list;
  types[0xc1] = map;
  types[0xe0] = array;
  return types;
}();

// A sender may name a descriptor instead of numbering it.
constexpr auto descriptor_names = std::to_array<std::pair<Bytes, Descriptor>>({
    {"amqp:accepted:list", Descriptor::accepted},
    {"amqp:rejected:list", Descriptor::rejected},
    {"amqp:released:list", Descriptor::released},
    {"amqp:modified:list", Descriptor::modified},
    {"amqp:declare:list", Descriptor::declare},
    {"amqp:discharge:list", Descriptor::discharge},
    {"amqp:header:list", Descriptor::header},
    {"amqp:delivery-annotations:map", Descriptor::delivery_annotations},
    {"amqp:message-annotations:map", Descriptor::message_annotations},
    {"amqp:properties:list", Descriptor::properties},
    {"amqp:application-properties:map", Descriptor::application_properties},
    {"amqp:data:binary", Descriptor::data},
    {"amqp:amqp-sequence:list", Descriptor::amqp_sequence},
    {"amqp:amqp-value:*", Descriptor::amqp_value},
    {"amqp:footer:map", Descriptor::footer},
});

// The high half of a format code says how its size is found.
Bytes read_data(ByteReader& reader, uint8_t code) {
  if (types_by_code[code] == Type::unknown) [[unlikely]] {
    reader.fail();
    return {};
  }
  const unsigned category = code >> 4;
  if (category < 0xa) {
    return reader.bytes(size_t{1} << (category - 4) >> 1);
  }
  return category % 2 == 0 ? reader.short_string() : reader.long_string();
}

void read_constructor(ByteReader& reader, Value& value) {
  value.code = reader.read<uint8_t>();
  for (int count = 0; value.code == 0 && count < most_descriptors; ++count) {
    const Bytes start = reader.rest();
    const auto code = reader.read<uint8_t>();
    read_data(reader, code);
    if (code >= 0xc0) {
      reader.fail();  // only numbers and names describe
    }
    if (count == 0) {
      value.descriptor = start.substr(0, start.size() - reader.rest().size());
    }
    value.code = reader.read<uint8_t>();
  }
  value.type = types_by_code[value.code];
}

bool is_signed(Type type) {
  return type == Type::int8 || type == Type::int16 || type == Type::int32 || type == Type::int64 ||
         type == Type::timestamp;
}

}  // namespace

Value read_value(ByteReader& reader) {
  const Bytes start = reader.rest();
  Value value;
  read_constructor(reader, value);
  value.data = read_data(reader, value.code);
  value.encoded = start.substr(0, start.size() - reader.rest().size());
  return reader.ok() ? value : Value();
}

uint64_t Value::bits() const {
  uint64_t result = is_signed(type) && static_cast<int8_t>(data.front()) < 0 ? UINT64_MAX : 0;
  for (const char byte : data.substr(0, sizeof result)) {
    result = result << 8 | static_cast<uint8_t>(byte);
  }
  return result;
}

std::optional<int64_t> Value::integer() const {
  const bool fits = is_signed(type) || type == Type::uint8 || type == Type::uint16 ||
                    type == Type::uint32 || (type == Type::uint64 && bits() <= INT64_MAX);
  return fits ? std::optional(static_cast<int64_t>(bits())) : std::nullopt;
}

Descriptor Value::described() const {
  if (descriptor.size() == 2 && descriptor.front() == 0x53) [[likely]] {
    return static_cast<Descriptor>(descriptor.back());
  }
  if (descriptor.empty()) {
    return Descriptor::none;
  }
  const Value name = value_in(descriptor);
  if (name.type == Type::uint64) {
    return static_cast<Descriptor>(std::min<uint64_t>(name.bits(), UINT8_MAX));
  }
  const auto* const found =
      std::ranges::find(descriptor_names, name.text(), &std::pair<Bytes, Descriptor>::first);
  return found != descriptor_names.end() ? found->second : Descriptor::other;
}

Value Value::operator[](Bytes key) const {
  for (Items items(*this); type == Type::map && items.has_more();) {
    const bool is_wanted = items.next().text() == key;
    if (const Value value = items.next(); is_wanted) {
      return value;
    }
  }
  return {};
}

bool Value::offers(Bytes symbol) const {
  for (Items items(*this); items.has_more() && !items.is_hollow();) {
    if (items.next().text() == symbol) {
      return true;
    }
  }
  return text() == symbol;
}

Items::Items(const Value& compound)
    : reader_(compound.code >= 0xc0 ? compound.data : Bytes()),
      is_array_(compound.type == Type::array) {
  if (compound.code >= 0xc0) {
    left_ = (compound.code & 0x10) != 0 ? reader_.big<uint32_t>() : reader_.read<uint8_t>();
  }
  if (is_array_ && (left_ > 0 || !reader_.at_end())) {
    read_constructor(reader_, element_);
  }
}

Value Items::next() {
  if (!has_more()) {
    return {};
  }
  --left_;
  if (!is_array_) {
    return read_value(reader_);
  }
  element_.data = read_data(reader_, element_.code);
  return reader_.ok() ? element_ : Value();
}

bool is_well_formed(const Value& value, size_t& budget, int depth) {
  if (value.code < 0xc0) {
    return true;
  }
  Items items(value);
  if (depth == max_depth || items.left() > budget ||
      (value.type == Type::map && items.left() % 2 != 0)) {
    return false;
  }
  budget -= items.left();
  while (items.has_more()) {
    if (!is_well_formed(items.next(), budget, depth + 1)) {
      return false;
    }
  }
  return items.is_finished();
}

}  // namespace waybill::amqp1
