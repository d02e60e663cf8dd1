#include "protocols/openwire/mapping.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "protocols/openwire/java_text.hpp"
#include "protocols/openwire/primitives.hpp"

namespace waybill::openwire {
namespace {

using jms::BodyKind;

// By Destination::Type, and by BodyKind.
constexpr std::array destination_types{Type::queue, Type::topic, Type::temporary_queue,
                                       Type::temporary_topic};
constexpr std::array message_types{Type::message,     Type::text_message,   Type::bytes_message,
                                   Type::map_message, Type::stream_message, Type::object_message};

constexpr Bytes null_text_mark = "O0";
constexpr int64_t highest_priority = 9;
constexpr size_t most_kept_in_buffer = mib;

Result<Destination::Type> type_of(const Value& destination) {
  const auto* found = std::ranges::find(destination_types, destination.type());
  if (found == destination_types.end()) {
    return fail(Errc::command_invalid, "a destination is missing");
  }
  return static_cast<Destination::Type>(found - destination_types.begin());
}

// Takes ":NUMBER" off the end, if the number is spelled as Java would.
bool take_last_number(Bytes& id, int64_t& number) {
  const size_t colon = id.rfind(':');
  const Bytes digits = id.substr(colon + 1);
  if (colon == Bytes::npos || digits.starts_with('-') ||
      (digits.starts_with('0') && digits != "0")) {
    return false;
  }
  const auto parsed = parse_number<int64_t>(digits);
  number = parsed.value_or(0);
  id = id.substr(0, colon);
  return parsed.has_value();
}

void reuse(Buffer& buffer) {
  buffer.capacity() > most_kept_in_buffer ? Buffer().swap(buffer) : buffer.clear();
}

Bytes null_if_empty(Bytes text) {
  return text.empty() ? Bytes() : text;
}

}  // namespace

Result<std::vector<Destination>> read_destinations(const Value& destination) {
  const auto type = type_of(destination);
  WAYBILL_TRY(type);
  auto all = Destination::all_named(*type, destination.text());
  WAYBILL_TRY(all);
  for (const Destination& each : *all) {
    for (const Bytes own : {"ActiveMQ.Advisory.", "ActiveMQ.Statistics.", "ActiveMQ.Scheduler."}) {
      if (each.key.starts_with(own)) {
        return fail(Errc::not_implemented,
                    "Waybill has no {}* destinations; its HTTP API has that information", own);
      }
    }
  }
  return all;
}

Address::Address(const Destination& destination)
    : type_(destination_types.at(std::to_underlying(destination.type()))),
      name_(destination.name()) {
  // Java's client ends its connection over a name that is blank, or has options that it cannot
  // read.
  name_.resize(std::min(name_.size(), name_.find('?')));
  if (std::ranges::all_of(name_, [](uint8_t byte) { return byte <= ' '; })) {
    name_ = "(unnamed)";
  }
}

Value Address::value() const {
  field_ = {.bytes = name_};
  return type_ == Type::null ? Value() : Value{std::to_underlying(type_), {}, &field_};
}

MessageKey MessageKey::read(const Value& message_id) {
  const Value& from = message_id[Name::producer];
  return {from.text(), from[Name::session].number, from[Name::value].number,
          message_id[Name::sequence].number, message_id.text()};
}

MessageKey MessageKey::of(Bytes id, uint64_t number) {
  MessageKey key{.connection = id};
  if (id.starts_with("ID:") && id.size() <= UINT8_MAX &&
      take_last_number(key.connection, key.sequence) &&
      take_last_number(key.connection, key.producer) &&
      take_last_number(key.connection, key.session) && is_plain_ascii(key.connection)) {
    return key;
  }
  // A client's check for duplicates takes time by the gaps in a producer's sequence.
  constexpr uint64_t run = 4096;
  return {"ID:waybill", static_cast<int64_t>(number / run), 0, static_cast<int64_t>(number % run),
          null_if_empty(id)};
}

uint64_t MessageKey::hash() const {
  uint64_t hash = std::hash<Bytes>()(connection);
  for (const int64_t part : {session, producer, sequence}) {
    hash = (hash + part) * 0x100'0000'01b3;
  }
  return hash;
}

Result<jms::Content> Mapper::read(const Value& message, Bytes body) {
  jms::Content content;
  WAYBILL_TRY(read_body(message.type(), body, content));
  reuse(properties_);
  WAYBILL_TRY(read_map(message[Name::properties].bytes, properties_));
  content.properties = Table(properties_.view());

  const MessageKey key = MessageKey::read(message[Name::message_id]);
  content.message_id = key.text;
  if (key.text.empty() && !key.connection.empty()) [[likely]] {
    constexpr size_t number_size = 21;
    id_.clear();
    char* to = put_bytes(id_.reserve(key.connection.size() + 3 * number_size), key.connection);
    for (const int64_t part : {key.session, key.producer, key.sequence}) {
      *to = ':';
      to = std::to_chars(to + 1, to + number_size, part).ptr;
    }
    id_.commit(to);
    content.message_id = id_.view();
  }
  if (const Value& reply_to = message[Name::reply_to]; !reply_to.is_null()) {
    const auto type = type_of(reply_to);
    WAYBILL_TRY(type);
    auto named = Destination::named(*type, reply_to.text());
    WAYBILL_TRY(named);
    content.reply_to = std::move(*named);
  }
  content.correlation_id = message[Name::correlation_id].bytes;
  content.type = message[Name::jms_type].bytes;
  content.is_persistent = message[Name::is_persistent].is_set();
  content.priority = std::clamp<int64_t>(message[Name::priority].number, 0, highest_priority);
  content.timestamp = message[Name::timestamp].number;
  content.expiration = message[Name::expiration].number;
  content.group_id = message[Name::group].bytes;
  content.group_sequence = static_cast<int32_t>(message[Name::group_sequence].number);
  return content;
}

Result<> Mapper::read_body(Type type, Bytes body, jms::Content& content) {
  const auto* found = std::ranges::find(message_types, type);
  if (found == message_types.end()) {
    return fail(Errc::not_implemented,
                "Waybill takes no BlobMessage; send a BytesMessage, or a link to a file");
  }
  content.kind = static_cast<BodyKind>(found - message_types.begin());
  content.body = body;
  reuse(body_);
  if (type == Type::map_message || type == Type::stream_message) {
    WAYBILL_TRY(type == Type::map_message ? read_map(body, body_) : read_stream(body, body_));
    content.body = body_.view();
  } else if (type == Type::text_message && (body.empty() || body == "\xff\xff\xff\xff")) {
    content.body = {};
    content.native = null_text_mark;
  } else if (type == Type::text_message) {
    ByteReader reader(body);
    content.body = reader.long_string();
    if (!reader.finished()) {
      return fail(Errc::precondition_failed, "the text's length is not that of its message");
    }
    if (differs_from_utf8(content.body)) {
      body_.commit(put_from_java(body_.reserve(body.size()), content.body));
      content.body = body_.view();
    }
  }
  return {};
}

Draft<Type::message> Mapper::write(const jms::Content& content) {
  Draft<Type::message> message(message_types.at(std::to_underlying(content.kind)));
  message.set(Name::content, write_body(content))
      .set(Name::properties, write_properties(content))
      .set(Name::correlation_id, null_if_empty(content.correlation_id))
      .set(Name::jms_type, null_if_empty(content.type))
      .set(Name::is_persistent, content.is_persistent)
      .set(Name::priority,
           std::min<int64_t>(content.priority.value_or(jms::default_priority), highest_priority))
      .set(Name::timestamp, content.timestamp)
      .set(Name::expiration, content.expiration)
      .set(Name::group, null_if_empty(content.group_id))
      .set(Name::group_sequence, content.group_sequence)
      .set(Name::user, null_if_empty(content.user_id));
  return message;
}

Bytes Mapper::write_body(const jms::Content& content) {
  reuse(body_);
  if (content.kind == BodyKind::map) {
    MapWriter(body_, Use::body).add_all(Table(content.body));
  } else if (content.kind == BodyKind::stream) {
    for (const Field& item : Array(content.body)) {
      write_primitive(item, Use::body, body_);
    }
  } else if (content.kind != BodyKind::text) {
    return null_if_empty(content.body);
  } else if (content.native != null_text_mark || !content.body.empty()) {
    append_long_text(body_, content.body);
  }
  return null_if_empty(body_.view());
}

Bytes Mapper::write_properties(const jms::Content& content) {
  reuse(properties_);
  MapWriter map(properties_, Use::property);
  content.for_each_property([&](const Field& field) { map.add(field); });
  // By this property the client knows that the broker does the retries, and hands the message to
  // the application however often it has been delivered.
  if (content.properties.find("x-delivery-count")) [[unlikely]] {
    map.add({"redeliveryDelay", 'l', Bytes("\0\0\0\0\0\0\0\0", 8)});
  }
  return map.empty() ? Bytes() : properties_.view();
}

}  // namespace waybill::openwire
