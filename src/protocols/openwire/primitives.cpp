#include "protocols/openwire/primitives.hpp"

#include <algorithm>
#include <array>

#include "base/encodings.hpp"
#include "protocols/openwire/java_text.hpp"

namespace waybill::openwire {
namespace {

// clang-format off
enum class Primitive : uint8_t {
  null, boolean, int8, character, int16, int32, int64, float64, float32, text, bytes, map, list,
  long_text
};
// clang-format on

// By Primitive: its type in a table, and its size, up to the last that has a fixed one.
constexpr Bytes table_types = "VtbusIldfSxFAS";
constexpr std::array<uint8_t, 9> fixed_sizes{0, 1, 1, 2, 2, 4, 8, 8, 4};
constexpr int max_primitive_depth = 32;

class PrimitiveReader {
 public:
  PrimitiveReader(Bytes bytes, Buffer& out) : in_(bytes), out_(out) {}

  void read_members(bool are_named, int depth) {
    // A count of -1 is null.
    for (auto count = static_cast<int32_t>(in_.big<uint32_t>()); count > 0 && in_.ok(); --count) {
      if (are_named) {
        read_name();
      }
      read_value(depth);
    }
  }

  void read_to_end() {
    while (!in_.at_end()) {
      read_value(0);
    }
  }

  Result<> outcome() const {
    return in_.finished() ? Result<>() : fail(Errc::precondition_failed, "{}", fault_);
  }

 private:
  void refuse(Bytes fault) {
    fault_ = fault;
    in_.fail();
  }

  void copy_text(Bytes java) {
    char* const to = out_.reserve(java.size());
    out_.commit(differs_from_utf8(java) ? put_from_java(to, java) : put_bytes(to, java));
  }

  void read_name() {
    const size_t start = out_.size();
    out_.append_value(uint8_t{});
    copy_text(in_.bytes(in_.big<uint16_t>()));
    const size_t size = out_.size() - start - 1;
    put(out_.data() + start, static_cast<uint8_t>(size));
    if (size > UINT8_MAX) {
      refuse("the name of a property or of a map's entry is longer than 255 bytes");
    }
  }

  void read_value(int depth) {
    const auto type = in_.read<uint8_t>();
    if (type >= table_types.size()) {
      return in_.fail();
    }
    out_.append_value(table_types[type]);
    if (type < fixed_sizes.size()) {
      return out_.append(in_.bytes(fixed_sizes.at(type)));
    }
    const size_t start = out_.size();
    out_.append_value(uint32_t{});
    read_counted(Primitive{type}, depth);
    put_big(out_.data() + start, static_cast<uint32_t>(out_.size() - start - 4));
  }

  void read_counted(Primitive type, int depth) {
    if (type == Primitive::text) {
      copy_text(in_.bytes(in_.big<uint16_t>()));
    } else if (type == Primitive::long_text) {
      copy_text(in_.long_string());
    } else if (type == Primitive::bytes) {
      out_.append(in_.long_string());
    } else if (depth == max_primitive_depth) {
      refuse("maps and lists are nested more than 32 deep");
    } else {
      read_members(type == Primitive::map, depth + 1);
    }
  }

  ByteReader in_;
  Buffer& out_;
  Bytes fault_ = "the message's properties, map or stream are malformed";
};

template <typename Number>
void write_number(Primitive type, Number number, Buffer& out) {
  out.append_value(type);
  out.append_value(std::byteswap(number));
}

void write_text_or_bytes(const Field& field, Buffer& out) {
  if (!field.is_text() || !is_utf8(field.value)) {
    write_number(Primitive::bytes, static_cast<uint32_t>(field.value.size()), out);
    out.append(field.value);
  } else if (field.value.size() <= max_short_text) {
    out.append_value(Primitive::text);
    append_short_text(out, field.value);
  } else {
    out.append_value(Primitive::long_text);
    append_long_text(out, field.value);
  }
}

// NOLINTNEXTLINE(misc-no-recursion): a stored table has a limit on its depth
void write_list(Array array, Use use, Buffer& out) {
  write_number(Primitive::list, static_cast<uint32_t>(std::ranges::distance(array)), out);
  for (const Field& item : array) {
    write_primitive(item, use, out);
  }
}

}  // namespace

Result<> read_map(Bytes map, Buffer& table) {
  PrimitiveReader reader(map, table);
  if (!map.empty()) {
    reader.read_members(true, 0);
  }
  return reader.outcome();
}

Result<> read_stream(Bytes stream, Buffer& array) {
  PrimitiveReader reader(stream, array);
  reader.read_to_end();
  return reader.outcome();
}

// A type that Java lacks becomes the next wider one.
void write_primitive(const Field& field, Use use, Buffer& out) {
  const char type = field.type == 'L' || field.type == 'T' ? 'l' : field.type;
  const auto integer = static_cast<uint64_t>(field.integer().value_or(0));
  if (type == 'S' || type == 'x') {
    write_text_or_bytes(field, out);
  } else if (type == 'F') {
    out.append_value(Primitive::map);
    MapWriter(out, use).add_all(field.table());
  } else if (type == 'A') {
    write_list(field.array(), use, out);
  } else if (type == 'B') {
    write_number(Primitive::int16, static_cast<uint16_t>(integer), out);
  } else if (type == 'u' && use == Use::property) {
    write_number(Primitive::int32, static_cast<uint32_t>(integer), out);
  } else if (type == 'i') {
    write_number(Primitive::int64, integer, out);
  } else if (const auto number = field.decimal()) {
    write_number(Primitive::float64, std::bit_cast<uint64_t>(*number), out);
  } else {
    out.append_value(static_cast<uint8_t>(table_types.find(type)));
    out.append(field.value);
  }
}

void MapWriter::add(const Field& field) {
  append_short_text(out_, field.name);
  write_primitive(field, use_, out_);
  put_big(out_.data() + start_, ++count_);
}

void MapWriter::add_all(Table table) {
  for (const Field& field : table) {
    add(field);
  }
}

}  // namespace waybill::openwire
