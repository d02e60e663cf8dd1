#include "protocols/mqtt/fields.hpp"

#include "base/encodings.hpp"

namespace waybill::mqtt {
namespace {

bool has_forbidden_value(const Tagged& property) {
  switch (property.tag) {
    case Tag::subscription_id:
    case Tag::receive_maximum:
    case Tag::maximum_packet_size:
      return property.number == 0;
    case Tag::request_problem_information:
    case Tag::request_response_information:
      return property.number > 1;
    case Tag::response_topic:
      return property.text.empty() || property.text.find_first_of("+#") != Bytes::npos;
    default:
      return false;
  }
}

}  // namespace

bool is_string(Bytes text) {
  return text.size() <= UINT16_MAX && !text.contains('\0') && is_utf8(text);
}

Bytes FieldReader::string() {
  const Bytes text = binary();
  if (!is_string(text)) {
    fail();
  }
  return text;
}

uint32_t FieldReader::number() {
  const size_t before = rest().size();
  const uint64_t value = varint();
  if (value > max_body_size || before - rest().size() != varint_size(value)) {
    fail();
  }
  return static_cast<uint32_t>(value);
}

Tagged FieldReader::property() {
  const Bytes start = rest();
  Tagged property{read<Tag>()};
  switch (property.tag) {
    case Tag::payload_format:
    case Tag::request_problem_information:
    case Tag::request_response_information:
      property.number = read<uint8_t>();
      break;
    case Tag::receive_maximum:
    case Tag::topic_alias_maximum:
    case Tag::topic_alias:
      property.number = big<uint16_t>();
      break;
    case Tag::message_expiry:
    case Tag::session_expiry:
    case Tag::will_delay:
    case Tag::maximum_packet_size:
      property.number = big<uint32_t>();
      break;
    case Tag::subscription_id:
      property.number = number();
      break;
    case Tag::user_property:
      property.name = binary();
      [[fallthrough]];
    case Tag::content_type:
    case Tag::response_topic:
    case Tag::correlation_data:
    case Tag::assigned_client_id:
    case Tag::authentication_method:
    case Tag::authentication_data:
    case Tag::server_reference:
    case Tag::reason_string:
      property.text = binary();
      break;
    default:
      fail();
  }
  property.encoded = start.substr(0, start.size() - rest().size());
  return property;
}

Checked<Bytes> FieldReader::check_properties(Bytes list, uint64_t allowed) {
  constexpr uint64_t binary_tags = tag_set(Tag::correlation_data, Tag::authentication_data);
  uint64_t seen = 0;
  for (FieldReader reader(list); !reader.at_end();) {
    const Tagged property = reader.property();
    const uint64_t tag = reader.ok() ? tag_set(property.tag) : 0;
    if ((tag & allowed) == 0 || !is_string(property.name) ||
        ((tag & binary_tags) == 0 && !is_string(property.text))) {
      return fault(Code::malformed, "a property is malformed, or is not one of its packet's");
    }
    if (((tag & seen) != 0 && property.tag != Tag::user_property) ||
        has_forbidden_value(property)) {
      return fault(Code::protocol_error, "a property comes twice, or has a forbidden value");
    }
    seen |= tag;
  }
  return list;
}

std::optional<Tagged> find_property(Bytes list, Tag tag) {
  for (FieldReader reader(list); !reader.at_end();) {
    if (const Tagged property = reader.property(); property.tag == tag) {
      return property;
    }
  }
  return std::nullopt;
}

}  // namespace waybill::mqtt
