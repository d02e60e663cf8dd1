#include "protocols/amqp1/reading.hpp"

#include "base/encodings.hpp"
#include "protocols/amqp1/address.hpp"
#include "protocols/amqp1/conversion.hpp"
#include "storage/format.hpp"

namespace waybill::amqp1 {
namespace {

using jms::BodyKind;

Bytes if_short(Bytes text) {
  return text.size() <= UINT8_MAX ? text : Bytes();
}

// Far enough from the ends of its type for any arithmetic.
int64_t milliseconds_in(const Value& value) {
  return std::clamp<int64_t>(value.integer().value_or(0), 0, INT64_MAX / 4);
}

}  // namespace

Reading::Reading(const Sections& sections)
    : sections_(sections), standard_(fields_of<standard_count>(sections.properties)) {
  if (!sections.application_properties.is_null()) {
    properties_ = table_of(sections.application_properties);
    content_.properties = properties_.view();
  }
  if (sections.properties.is_null()) {
    return;
  }
  content_.message_id = spell(standard_[message_id], message_id_);
  content_.correlation_id = spell(standard_[correlation_id], correlation_id_);
  content_.type = standard_[subject].text();
  content_.content_type = if_short(standard_[content_type].text());
  content_.content_encoding = if_short(standard_[content_encoding].text());
  // One that is too long is still a claim, and is refused as such.
  content_.user_id = standard_[user_id].data.substr(0, UINT8_MAX);
  content_.timestamp = milliseconds_in(standard_[creation_time]);
  content_.expiration = milliseconds_in(standard_[absolute_expiry_time]);
  content_.group_id = standard_[group_id].text();
  content_.group_sequence = static_cast<int32_t>(standard_[group_sequence].uint32());
  // An address that means nothing here may mean something to the receiver, who still gets it.
  if (const Bytes address = standard_[reply_to].text(); !address.empty()) {
    const DestinationType type = type_annotated(sections.annotations[annotation::reply_type]);
    if (auto destination = destination_at(address, type)) {
      content_.reply_to = std::move(*destination);
    }
  }
}

void Reading::complete(Time now, Buffer& native) {
  const int64_t now_ms = milliseconds_of(now);
  const auto [durable, priority, ttl] = fields_of<3>(sections_.header);
  content_.is_persistent = durable.is_true();
  if (priority.type == Type::uint8) {
    content_.priority = priority.bits();
  }
  if (content_.expiration == 0 && ttl.uint32() > 0) {
    content_.expiration = now_ms + ttl.uint32();
  }
  if (!sections_.annotations.is_null()) {
    const int64_t delay = milliseconds_in(sections_.annotations[annotation::delivery_delay]);
    content_.delivery_time =
        delay > 0 ? now_ms + delay
                  : milliseconds_in(sections_.annotations[annotation::delivery_time]);
  }
  read_body();

  const Bytes encoded = sections_.body;
  const bool is_at_end = content_.body.size() <= encoded.size() && !encoded.empty() &&
                         content_.body.end() == encoded.end();
  native.clear();
  Original{.body_checksum = storage::checksum(content_.body),
           .has_whole_body = !is_at_end,
           .head = sections_.head,
           .body = encoded.substr(0, encoded.size() - (is_at_end ? content_.body.size() : 0)),
           .footer = sections_.footer}
      .encode(native);
  content_.native = native.view();
}

void Reading::read_body() {
  std::optional<MessageType> type;
  if (const auto number = sections_.annotations[annotation::message_type].integer()) {
    type = static_cast<MessageType>(*number);
  }
  const Descriptor section = sections_.first_body.described();
  if (section == Descriptor::data) {
    read_data(type);
  } else if (section == Descriptor::amqp_sequence) {
    ArrayWriter items;
    for (ByteReader reader(sections_.body); !reader.at_end();) {
      append_items(items, read_value(reader));
    }
    content_.kind = BodyKind::stream;
    content_.body = body_ = items.view().bytes();
  } else {
    read_value_body(type);
  }
}

void Reading::read_data(std::optional<MessageType> type) {
  content_.body = sections_.first_body.data;
  if (sections_.first_body.encoded.size() < sections_.body.size()) {
    for (ByteReader reader(sections_.body); !reader.at_end();) {
      body_ += read_value(reader).data;
    }
    content_.body = body_;
  }
  const bool claims_text =
      type ? type == MessageType::text : content_.content_type.starts_with("text/");
  if (content_.content_type == jms::java_object_type) {
    content_.kind = BodyKind::object;
  } else if (claims_text && content_.content_encoding.empty() && is_utf8(content_.body)) {
    content_.kind = BodyKind::text;
  }
}

void Reading::read_value_body(std::optional<MessageType> type) {
  const Value& value = sections_.first_body;
  if (value.is_null()) {
    constexpr std::array kinds{BodyKind::none,  BodyKind::object, BodyKind::map,
                               BodyKind::bytes, BodyKind::stream, BodyKind::text};
    const size_t number = std::to_underlying(type.value_or(MessageType::plain));
    content_.kind = number < kinds.size() ? kinds[number] : BodyKind::none;
  } else if (value.type == Type::binary) {
    content_.body = value.data;
  } else if (value.type == Type::map) {
    content_.kind = BodyKind::map;
    content_.body = body_ = table_of(value).bytes();
  } else if (value.type == Type::list || value.type == Type::array) {
    ArrayWriter items;
    append_items(items, value);
    content_.kind = BodyKind::stream;
    content_.body = body_ = items.view().bytes();
  } else {
    content_.body = spell(value, body_);
    content_.kind = is_utf8(content_.body) ? BodyKind::text : BodyKind::bytes;
  }
}

}  // namespace waybill::amqp1
