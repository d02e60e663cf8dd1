// Typed headers and arguments, in the encoding of AMQP 0-9-1 with RabbitMQ's type codes. A table
// stays encoded, so every value comes back byte for byte. Any thread.
#pragma once

#include <iterator>
#include <optional>
#include <string>

#include "base/bytes.hpp"
#include "base/error.hpp"

namespace waybill {

inline constexpr int max_table_depth = 64;

template <bool Named>
class Fields;
using Table = Fields<true>;
using Array = Fields<false>;

struct Field {
  Bytes name;  // empty in an array
  char type = 'V';
  Bytes value;  // without its length

  bool is_text() const { return type == 'S'; }
  bool is_void() const { return type == 'V'; }
  std::optional<int64_t> integer() const;
  std::optional<double> real() const;
  std::optional<double> decimal() const;
  std::optional<bool> boolean() const;
  Table table() const;  // empty unless it is one
  Array array() const;

  // As RabbitMQ names and prints them in its errors.
  std::string_view type_name() const;
  std::string to_text() const;

  // Whether the values mean the same, whatever the width of a number.
  bool same_value(const Field& other) const;
};

// Reads one field. Fails the reader on an unknown type or a missing byte.
Field read_field(ByteReader& reader, bool named);

// A view of encoded fields, without the length in front. Iteration ends at a malformed one.
template <bool Named>
class Fields {
 public:
  class Iterator {
   public:
    using value_type = Field;
    using difference_type = std::ptrdiff_t;

    explicit Iterator(Bytes bytes) : reader_(bytes) { ++*this; }
    const Field& operator*() const { return field_; }
    bool operator==(std::default_sentinel_t /*end*/) const { return !reader_.ok(); }
    void operator++(int) { ++*this; }
    Iterator& operator++() {
      if (reader_.at_end()) {
        reader_.fail();
      } else {
        field_ = read_field(reader_, Named);
      }
      return *this;
    }

   private:
    ByteReader reader_;
    Field field_;
  };

  Fields() = default;
  explicit Fields(Bytes bytes) : bytes_(bytes) {}

  Bytes bytes() const { return bytes_; }
  bool empty() const { return bytes_.empty(); }
  Iterator begin() const { return Iterator(bytes_); }
  std::default_sentinel_t end() const { return {}; }

  std::optional<Field> find(Bytes name) const {
    for (const Field& field : *this) {
      if (field.name == name) {
        return field;
      }
    }
    return std::nullopt;
  }

  // These give an absent field's value as empty, zero or false.
  Field operator[](Bytes name) const { return find(name).value_or(Field{}); }
  Bytes text(Bytes name) const { return (*this)[name].value; }
  int64_t integer(Bytes name) const { return (*this)[name].integer().value_or(0); }
  bool flag(Bytes name) const { return (*this)[name].boolean().value_or(false); }

 private:
  Bytes bytes_;
};

// Every field must decode, down to at most max_table_depth levels.
Result<> check_table(Table table);

// The same fields in order of name, so that equal tables have equal bytes.
std::string sorted(Table table);

class TableWriter {
 public:
  TableWriter() = default;
  // Starts with a table's fields, but for those named.
  explicit TableWriter(Table table, std::initializer_list<Bytes> without = {});

  TableWriter& add(const Field& field);
  TableWriter& text(Bytes name, Bytes value) { return add({name, 'S', value}); }
  TableWriter& flag(Bytes name, bool value) {
    return add({name, 't', Bytes(value ? "\1" : "", 1)});
  }
  TableWriter& integer(Bytes name, int64_t value) { return add_number(name, 'l', value); }
  TableWriter& timestamp(Bytes name, int64_t seconds) { return add_number(name, 'T', seconds); }
  TableWriter& table(Bytes name, Table value) { return add({name, 'F', value.bytes()}); }
  TableWriter& array(Bytes name, Array value) { return add({name, 'A', value.bytes()}); }

  Table view() const { return Table(bytes_); }
  const std::string& bytes() const { return bytes_; }

 private:
  TableWriter& add_number(Bytes name, char type, int64_t value);

  std::string bytes_;
};

class ArrayWriter {
 public:
  ArrayWriter& add(const Field& field);
  ArrayWriter& text(Bytes value) { return add({{}, 'S', value}); }
  ArrayWriter& table(Table value) { return add({{}, 'F', value.bytes()}); }

  Array view() const { return Array(bytes_); }

 private:
  std::string bytes_;
};

}  // namespace waybill
