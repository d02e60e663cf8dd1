// Reads the fields of a packet's body, and MQTT 5's properties. Any thread.
#pragma once

#include <optional>

#include "protocols/mqtt/packet.hpp"

namespace waybill::mqtt {

// Names a property.
enum class Tag : uint8_t {
  payload_format = 1,
  message_expiry = 2,
  content_type = 3,
  response_topic = 8,
  correlation_data = 9,
  subscription_id = 11,
  session_expiry = 17,
  assigned_client_id = 18,
  authentication_method = 21,
  authentication_data = 22,
  request_problem_information = 23,
  will_delay = 24,
  request_response_information = 25,
  server_reference = 28,
  reason_string = 31,
  receive_maximum = 33,
  topic_alias_maximum = 34,
  topic_alias = 35,
  user_property = 38,
  maximum_packet_size = 39,
};

template <typename... Tags>
constexpr uint64_t tag_set(Tags... tags) {
  return ((uint64_t{1} << std::to_underlying(tags)) | ...);
}

// Those that a message takes along to its subscribers.
inline constexpr uint64_t message_tags =
    tag_set(Tag::payload_format, Tag::message_expiry, Tag::content_type, Tag::response_topic,
            Tag::correlation_data, Tag::user_property);

struct Tagged {
  Tag tag{};
  uint32_t number = 0;
  Bytes name;  // of a user property
  Bytes text;
  Bytes encoded;  // all of it
};

// Whether it may be sent as a string: UTF-8, with no null, and short enough.
bool is_string(Bytes text);

class FieldReader : public ByteReader {
 public:
  using ByteReader::ByteReader;

  Bytes binary() { return bytes(big<uint16_t>()); }
  Bytes string();
  // Of at most four bytes, and no more than it needs.
  uint32_t number();
  // Its strings are not checked.
  Tagged property();
  // Checks a list behind its length, and returns it without.
  Checked<Bytes> properties(Version version, uint64_t allowed) {
    return version == Version::v5 ? check_properties(bytes(number()), allowed) : Bytes();
  }

  Checked<> finish() const {
    return finished() ? Checked<>() : fault(Code::malformed, "a packet's fields are malformed");
  }

 private:
  static Checked<Bytes> check_properties(Bytes list, uint64_t allowed);
};

// In a list that has been checked.
std::optional<Tagged> find_property(Bytes list, Tag tag);

inline std::optional<uint32_t> find_number(Bytes list, Tag tag) {
  return find_property(list, tag).transform([](const Tagged& found) { return found.number; });
}

}  // namespace waybill::mqtt
