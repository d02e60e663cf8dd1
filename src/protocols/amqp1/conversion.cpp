#include "protocols/amqp1/conversion.hpp"

#include <fmt/format.h>

#include "base/encodings.hpp"

namespace waybill::amqp1 {
namespace {

// Those whose bytes are the same in both encodings, if they are not abbreviated.
constexpr auto like_types = std::to_array<std::pair<char, Type>>({{'b', Type::int8},
                                                                  {'B', Type::uint8},
                                                                  {'s', Type::int16},
                                                                  {'u', Type::uint16},
                                                                  {'I', Type::int32},
                                                                  {'i', Type::uint32},
                                                                  {'l', Type::int64},
                                                                  {'L', Type::int64},
                                                                  {'f', Type::float32},
                                                                  {'d', Type::float64}});

std::string hexadecimal(Bytes bytes) {
  const std::span digits(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size());
  return fmt::format("{:02x}", fmt::join(digits, ""));
}

Field number_field(char type, uint64_t bits, size_t size, std::string& room) {
  room.resize(sizeof bits);
  put_big(room.data(), bits);
  return {{}, type, Bytes(room).substr(sizeof bits - size)};
}

// An unsigned number gets the next wider signed type, since Java and JSON have no other.
Field field_of(const Value& value, std::string& room) {
  switch (value.type) {
    case Type::null:
      return {};
    case Type::boolean:
      return number_field('t', value.is_true() ? 1 : 0, 1, room);
    case Type::int8:
      return {{}, 'b', value.data};
    case Type::uint8:
    case Type::int16:
      return number_field('s', value.bits(), 2, room);
    case Type::uint16:
    case Type::int32:
      return number_field('I', value.bits(), 4, room);
    case Type::character:
      return value.bits() <= UINT16_MAX ? number_field('u', value.bits(), 2, room)
                                        : number_field('I', value.bits(), 4, room);
    case Type::float32:
      return {{}, 'f', value.data};
    case Type::float64:
      return {{}, 'd', value.data};
    case Type::string:
    case Type::symbol:
      return {{}, 'S', value.data};
    case Type::map:
      room = table_of(value).bytes();
      return {{}, 'F', room};
    case Type::list:
    case Type::array: {
      ArrayWriter array;
      append_items(array, value);
      room = array.view().bytes();
      return {{}, 'A', room};
    }
    default:
      break;
  }
  if (value.integer()) {
    return number_field('l', value.bits(), 8, room);
  }
  const bool is_spelled = value.type == Type::uint64 || value.type == Type::uuid;
  return is_spelled ? Field{{}, 'S', spell(value, room)} : Field{{}, 'x', value.data};
}

}  // namespace

Bytes spell(const Value& value, std::string& room) {
  if (value.is_null() || value.is_text() || (value.type == Type::binary && is_utf8(value.data))) {
    return value.data;
  }
  if (value.type == Type::uint64) {
    room = fmt::to_string(value.bits());
  } else if (value.type == Type::uuid) {
    room = hexadecimal(value.data);
    for (const size_t at : {8, 13, 18, 23}) {
      room.insert(at, 1, '-');
    }
  } else {
    const Field field = field_of(value, room);
    room = field.type == 'x' ? hexadecimal(field.value) : field.to_text();
  }
  return room;
}

TableWriter table_of(const Value& map) {
  TableWriter table;
  std::string name_room;
  std::string room;
  for (Items items(map); items.has_more();) {
    const Bytes name = spell(items.next(), name_room);
    Field field = field_of(items.next(), room);
    field.name = name;
    if (name.size() <= UINT8_MAX) {
      table.add(field);
    }
  }
  return table;
}

void append_items(ArrayWriter& array, const Value& list) {
  std::string room;
  for (Items items(list); items.has_more();) {
    array.add(field_of(items.next(), room));
  }
}

void write_text(Writer& out, Bytes text) {
  if (is_utf8(text)) {
    out.string(text);
  } else {
    out.binary(text);
  }
}

void write_field(Writer& out, const Field& field, bool is_in_body) {
  ByteReader bytes(field.value);
  const auto* const like = std::ranges::find(like_types, field.type, &std::pair<char, Type>::first);
  if (field.type == 'u' && is_in_body) {
    out.number<uint32_t>(Type::character, bytes.big<uint16_t>());
  } else if (like != like_types.end()) {
    out.fixed(like->second, field.value);
  } else if (field.is_text()) {
    write_text(out, field.value);
  } else if (field.type == 'x') {
    out.binary(field.value);
  } else if (field.type == 't') {
    out.boolean(field.boolean().value_or(false));
  } else if (field.type == 'T') {
    out.number(Type::timestamp, bytes.big<uint64_t>() * 1000);
  } else if (const auto number = field.decimal()) {
    out.number(Type::float64, std::bit_cast<uint64_t>(*number));
  } else if (field.type == 'F') {
    out.map([&](Writer& items) {
      for (const Field& item : field.table()) {
        write_text(items, item.name);
        write_field(items, item, is_in_body);
      }
    });
  } else if (field.type == 'A') {
    out.list([&](Writer& items) {
      for (const Field& item : field.array()) {
        write_field(items, item, is_in_body);
      }
    });
  } else {
    out.null();
  }
}

}  // namespace waybill::amqp1
