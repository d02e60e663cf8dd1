#include "protocols/stomp/properties.hpp"

#include <boost/algorithm/string/replace.hpp>

#include "base/text.hpp"
#include "engine/stamps.hpp"
#include "protocols/jms/destination.hpp"
#include "protocols/line/replies.hpp"

namespace waybill::stomp {
namespace {

struct Pairing {
  Header header;
  Property property;
};

// In the order of the encoding.
constexpr std::array pairings{
    Pairing{Header::content_type, Property::content_type},
    Pairing{Header::content_encoding, Property::content_encoding},
    Pairing{Header::other, Property::headers},
    Pairing{Header::persistent, Property::delivery_mode},
    Pairing{Header::priority, Property::priority},
    Pairing{Header::correlation_id, Property::correlation_id},
    Pairing{Header::reply_to, Property::reply_to},
    Pairing{Header::expiration, Property::expiration},
    Pairing{Header::amqp_message_id, Property::message_id},
    Pairing{Header::timestamp, Property::timestamp},
    Pairing{Header::type, Property::type},
    Pairing{Header::user_id, Property::user_id},
    Pairing{Header::app_id, Property::app_id},
};

template <typename T>
std::optional<T> number_in(const Frame& frame, Header header) {
  return frame.has(header) ? parse_number<T>(frame.get(header)) : std::nullopt;
}

void append_text_field(Buffer& out, Bytes name, Bytes value) {
  char* to = put(put_short_string(out.reserve(name.size() + value.size() + 6), name), 'S');
  out.commit(put_bytes(put_big(to, static_cast<uint32_t>(value.size())), value));
}

// Each of these returns whether the message has the property.

Result<bool> append_headers(const Frame& frame, Buffer& out) {
  // An application's own `priority` or `timestamp` need not be a number, and must not be lost.
  const bool keeps_priority =
      frame.has(Header::priority) && !number_in<uint8_t>(frame, Header::priority);
  const bool keeps_timestamp =
      frame.has(Header::timestamp) && !number_in<uint64_t>(frame, Header::timestamp);
  if (frame.others().empty() && !keeps_priority && !keeps_timestamp) {
    return false;
  }
  out.append_value(uint32_t{0});
  const size_t start = out.size();
  for (const auto& [name, value] : frame.others()) {
    if (name.size() > UINT8_MAX) [[unlikely]] {
      return fail(Errc::command_invalid, "the name of header '{}...' is longer than 255 bytes",
                  cut_between_characters(name, 32));
    }
    append_text_field(out, name, value);
  }
  if (keeps_priority) {
    append_text_field(out, name_of(Header::priority), frame.get(Header::priority));
  }
  if (keeps_timestamp) {
    append_text_field(out, name_of(Header::timestamp), frame.get(Header::timestamp));
  }
  put_big(out.data() + start - sizeof(uint32_t), static_cast<uint32_t>(out.size() - start));
  return true;
}

template <typename T>
bool append_number(std::optional<T> number, Buffer& out) {
  if (number) {
    out.append_value(std::byteswap(*number));
  }
  return number.has_value();
}

Result<bool> append_property(const Frame& frame, Header header, Buffer& out) {
  if (header == Header::other) {
    return append_headers(frame, out);
  }
  const Bytes value = frame.get(header);
  if (header == Header::persistent) {
    return append_number(is_true(value) ? std::optional<uint8_t>(2) : std::nullopt, out);
  }
  if (header == Header::priority) {
    return append_number(parse_number<uint8_t>(value), out);
  }
  if (header == Header::timestamp) {
    return append_number(parse_number<uint64_t>(value), out);
  }
  if (value.size() > UINT8_MAX) [[unlikely]] {
    return invalid_header(name_of(header), value, "at most 255 bytes long");
  }
  out.commit(put_short_string(out.reserve(value.size() + 1), value));
  return true;
}

// Clients of STOMP 1.0 trim names.
Header header_taken_for(Bytes name) {
  const auto is_blank = [](char byte) { return static_cast<uint8_t>(byte) <= ' '; };
  while (!name.empty() && is_blank(name.front())) {
    name.remove_prefix(1);
  }
  while (!name.empty() && is_blank(name.back())) {
    name.remove_suffix(1);
  }
  return header_named(name);
}

std::string decimal_text(Bytes value) {
  ByteReader reader(value);
  const size_t scale = reader.read<uint8_t>();
  const int64_t units = static_cast<int32_t>(reader.big<uint32_t>());
  std::string text = fmt::format("{:0{}}", std::abs(units), scale + 1);
  if (scale > 0) {
    text.insert(text.size() - scale, 1, '.');
  }
  return fmt::format("{}{}", units < 0 ? "-" : "", text);
}

void write_field(FrameWriter& writer, const Field& field) {
  if (field.is_text()) [[likely]] {
    writer.header(field.name, field.value);
  } else if (field.type == 'D') {
    writer.header(field.name, decimal_text(field.value));
  } else if (field.type != 'F' && field.type != 'A' && !field.is_void()) {
    const bool is_stamp = field.name == engine::ingress_header;
    writer.header(is_stamp ? name_of(Header::ingress_timestamp) : field.name, field.to_text());
  }
}

void write_property(FrameWriter& writer, Header header, Bytes value) {
  if (header == Header::persistent) {
    writer.encoded(value == "\2" ? "persistent:true\n" : "");
  } else if (header == Header::priority) {
    writer.numbered("priority:", load<uint8_t>(value.data()));
  } else if (header == Header::timestamp) {
    writer.numbered("timestamp:", load_big<uint64_t>(value.data()));
  } else if (header == Header::reply_to) {
    writer.header(name_of(header), jms::reply_destination(value));
  } else {
    writer.header(name_of(header), value);
  }
}

}  // namespace

// Not through Properties::encode(), which would take memory from the heap for each message.
Result<> encode_properties(const Frame& frame, Buffer& out) {
  uint16_t flags = 0;
  out.clear();
  out.append_value(flags);
  if (frame.is_bare()) {
    return {};
  }
  for (const auto& [header, property] : pairings) {
    if (header == Header::other || frame.has(header)) {
      auto present = append_property(frame, header, out);
      WAYBILL_TRY(present);
      flags |= *present ? 0x8000U >> std::to_underlying(property) : 0;
    }
  }
  put_big(out.data(), flags);
  return {};
}

void write_properties(FrameWriter& writer, const Message& message) {
  if (message.properties.size() == sizeof(uint16_t)) {
    return;  // flags alone
  }
  Properties properties;
  ensure(properties.decode(message.properties));
  uint32_t written = 0;
  // An MQTT client's response topic.
  if (const auto key = properties.headers().find(protocols::reply_topic_header)) [[unlikely]] {
    writer.header(name_of(Header::reply_to),
                  "/topic/" + boost::replace_all_copy(std::string(key->value), "/", "%2F"));
    properties.remove(Property::reply_to);
    written |= 1U << std::to_underlying(Header::reply_to);
  }
  for (const auto& [header, property] : pairings) {
    if (header != Header::other && properties.has(property)) {
      write_property(writer, header, properties.get(property));
      written |= 1U << std::to_underlying(header);
    }
  }
  for (const Field& field : properties.headers()) {
    const Header header = header_taken_for(field.name);
    if (!is_brokers_own(header) && (written >> std::to_underlying(header) & 1) == 0 &&
        can_carry_name(field.name, writer.version())) {
      write_field(writer, field);
    }
  }
}

}  // namespace waybill::stomp
