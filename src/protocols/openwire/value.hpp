// A command, an object in it, or a field of either, as views. Any thread.
#pragma once

#include <span>

#include "base/bytes.hpp"
#include "base/error.hpp"
#include "protocols/openwire/layouts.hpp"

namespace waybill::openwire {

struct Value {
  int64_t number = 0;             // also a flag, or an object's type
  Bytes bytes;                    // a text is UTF-8; null has no data()
  const Value* fields = nullptr;  // an object's, by its layout

  bool is_null() const { return fields == nullptr && bytes.data() == nullptr; }
  bool is_set() const { return number != 0; }
  Type type() const { return fields != nullptr ? static_cast<Type>(number) : Type::null; }

  // A client may put any object anywhere, so a field that this one lacks is null or zero.
  const Value& operator[](Name name) const;
  Bytes text() const { return (*this)[Name::text].bytes; }
};

inline constexpr Value null_value{};

inline const Value& Value::operator[](Name name) const {
  const uint8_t position = layout_of(type()).positions[std::to_underlying(name)];
  return position == Layout::absent ? null_value : fields[position];
}

inline std::span<const Value> fields_of(const Value& object) {
  return {object.fields, layout_of(object.type()).size};
}

// An object to be sent. What is not set is null or zero, and what is set must outlive its use.
template <Type Kind>
class Draft {
 public:
  Draft() = default;
  // For the types that share a layout.
  explicit Draft(Type type) : type_(type) {}

  Draft& set(Name name, int64_t number) { return set(name, Value{.number = number}); }
  Draft& set(Name name, Bytes bytes) { return set(name, Value{.bytes = bytes}); }
  Draft& set(Name name, const Value& value) {
    fields_.at(layout_of(Kind).positions[std::to_underlying(name)]) = value;
    return *this;
  }

  operator Value() const {  // NOLINT(google-explicit-constructor): it stands for one
    return {.number = std::to_underlying(type_), .fields = fields_.data()};
  }

 private:
  Type type_ = Kind;
  std::array<Value, layout_of(Kind).size> fields_{};
};

}  // namespace waybill::openwire
