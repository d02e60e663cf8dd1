#include "message/field_table.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include <fmt/format.h>

namespace waybill {
namespace {

constexpr int8_t unknown = -2;
constexpr int8_t counted = -1;  // its length comes first

struct FieldType {
  int8_t size = unknown;
  const char* name = "";
};

constexpr auto field_types = [] {
  std::array<FieldType, 256> types;
  types['t'] = {1, "bool"};
  types['b'] = {1, "byte"};
  types['B'] = {1, "unsignedbyte"};
  types['s'] = {2, "short"};
  types['u'] = {2, "unsignedshort"};
  types['I'] = {4, "signedint"};
  types['i'] = {4, "unsignedint"};
  types['l'] = {8, "long"};
  types['L'] = {8, "long"};
  types['f'] = {4, "float"};
  types['d'] = {8, "double"};
  types['D'] = {5, "decimal"};
  types['T'] = {8, "timestamp"};
  types['V'] = {0, "void"};
  types['S'] = {counted, "longstr"};
  types['x'] = {counted, "binary"};
  types['A'] = {counted, "array"};
  types['F'] = {counted, "table"};
  return types;
}();

const FieldType& type_of(char code) {
  return field_types[static_cast<uint8_t>(code)];
}

bool is_well_formed(Bytes bytes, bool named, int depth) {
  if (depth > max_table_depth) {
    return false;
  }
  ByteReader reader(bytes);
  while (!reader.at_end()) {
    const Field field = read_field(reader, named);
    const bool nests = field.type == 'F' || field.type == 'A';
    if (nests && !is_well_formed(field.value, field.type == 'F', depth + 1)) {
      return false;
    }
  }
  return reader.ok();
}

void append_value(std::string& to, const Field& field) {
  to += field.type;
  if (type_of(field.type).size == counted) {
    std::array<char, 4> size{};
    to.append(size.data(), put_big(size.data(), static_cast<uint32_t>(field.value.size())));
  }
  to += field.value;
}

}  // namespace

Field read_field(ByteReader& reader, bool named) {
  Field field;
  if (named) {
    field.name = reader.short_string();
  }
  field.type = reader.read<char>();
  const int8_t size = type_of(field.type).size;
  if (size == unknown) {
    reader.fail();
  } else {
    field.value = size == counted ? reader.long_string() : reader.bytes(size);
  }
  return field;
}

std::optional<int64_t> Field::integer() const {
  ByteReader reader(value);
  switch (type) {
    case 'b':
      return reader.read<int8_t>();
    case 'B':
      return reader.read<uint8_t>();
    case 's':
      return static_cast<int16_t>(reader.big<uint16_t>());
    case 'u':
      return reader.big<uint16_t>();
    case 'I':
      return static_cast<int32_t>(reader.big<uint32_t>());
    case 'i':
      return reader.big<uint32_t>();
    case 'l':
    case 'L':
      return static_cast<int64_t>(reader.big<uint64_t>());
    default:
      return std::nullopt;
  }
}

std::optional<double> Field::real() const {
  ByteReader reader(value);
  if (type == 'f') {
    return std::bit_cast<float>(reader.big<uint32_t>());
  }
  return type == 'd' ? std::optional(std::bit_cast<double>(reader.big<uint64_t>())) : std::nullopt;
}

std::optional<double> Field::decimal() const {
  if (type != 'D') {
    return std::nullopt;
  }
  ByteReader reader(value);
  const double divisor = std::pow(10.0, reader.read<uint8_t>());
  return static_cast<int32_t>(reader.big<uint32_t>()) / divisor;
}

std::optional<bool> Field::boolean() const {
  return type == 't' ? std::optional(ByteReader(value).read<uint8_t>() != 0) : std::nullopt;
}

Table Field::table() const {
  return Table(type == 'F' ? value : Bytes());
}

Array Field::array() const {
  return Array(type == 'A' ? value : Bytes());
}

std::string_view Field::type_name() const {
  return type_of(type).name;
}

std::string Field::to_text() const {
  if (const auto number = integer()) {
    return fmt::to_string(*number);
  }
  if (const auto number = real()) {
    return fmt::format("{:#}", *number);
  }
  if (const auto truth = boolean()) {
    return fmt::to_string(*truth);
  }
  if (type == 'T') {
    return fmt::to_string(ByteReader(value).big<uint64_t>());
  }
  return std::string(is_text() || type == 'x' ? value : type_name());
}

bool Field::same_value(const Field& other) const {
  if (type == other.type && value == other.value) {
    return true;
  }
  return (integer() && integer() == other.integer()) || (real() && real() == other.real()) ||
         (boolean() && boolean() == other.boolean());
}

Result<> check_table(Table table) {
  if (!is_well_formed(table.bytes(), true, 1)) {
    return fail(Errc::malformed, "a field table is malformed, or nested more than {} deep",
                max_table_depth);
  }
  return {};
}

std::string sorted(Table table) {
  std::vector<Field> fields;
  for (const Field& field : table) {
    fields.push_back(field);
  }
  std::ranges::stable_sort(fields, {}, &Field::name);
  TableWriter writer;
  for (const Field& field : fields) {
    writer.add(field);
  }
  return writer.bytes();
}

TableWriter::TableWriter(Table table, std::initializer_list<Bytes> without) {
  for (const Field& field : table) {
    if (std::ranges::find(without, field.name) == without.end()) {
      add(field);
    }
  }
}

TableWriter& TableWriter::add(const Field& field) {
  bytes_ += static_cast<char>(field.name.size());
  bytes_ += field.name;
  append_value(bytes_, field);
  return *this;
}

TableWriter& TableWriter::add_number(Bytes name, char type, int64_t value) {
  std::array<char, 8> bytes{};
  put_big(bytes.data(), static_cast<uint64_t>(value));
  return add({name, type, Bytes(bytes.data(), bytes.size())});
}

ArrayWriter& ArrayWriter::add(const Field& field) {
  append_value(bytes_, field);
  return *this;
}

}  // namespace waybill
