#include "message/jms.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace waybill::jms {

Bytes long_property(const Properties& properties, Property property, Bytes header) {
  return properties.has(property) ? properties.get(property) : properties.headers().text(header);
}

int64_t timestamp_of(const Message& message, const Properties& properties) {
  if (!properties.has(Property::timestamp)) {
    return 0;
  }
  if (const auto exact = message.annotations[note::timestamp].integer()) {
    return *exact;
  }
  // It should be in seconds, but STOMP clients send milliseconds. In seconds this is the year 5138.
  constexpr uint64_t least_in_milliseconds = 100'000'000'000;
  const auto stamp = load_big<uint64_t>(properties.get(Property::timestamp).data());
  return static_cast<int64_t>(stamp < least_in_milliseconds ? stamp * 1000 : stamp);
}

int64_t expiration_of(const Message& message, const Properties& properties) {
  const auto ttl = parse_number<int64_t>(properties.get(Property::expiration));
  if (!ttl) {
    return 0;
  }
  return message.annotations[note::expiration].integer().value_or(milliseconds_of(message.arrived) +
                                                                  std::min(*ttl, INT64_MAX / 2));
}

Bytes group_of(Table headers) {
  for (const Field& field : headers) {
    if (field.is_text() &&
        (field.name == header::group_id || field.name == header::artemis_group_id)) {
      return field.value;
    }
  }
  return {};
}

int32_t group_sequence_of(Table headers) {
  const Field field = headers[header::group_sequence];
  const auto number = field.is_text() ? parse_number<int64_t>(field.value) : field.integer();
  return static_cast<int32_t>(std::clamp<int64_t>(number.value_or(0), INT32_MIN, INT32_MAX));
}

}  // namespace waybill::jms
