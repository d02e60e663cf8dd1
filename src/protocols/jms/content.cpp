#include "protocols/jms/content.hpp"

#include <boost/algorithm/string/predicate.hpp>

#include "base/encodings.hpp"
#include "base/text.hpp"
#include "engine/bus_port.hpp"
#include "protocols/jms/json_body.hpp"
#include "protocols/line/replies.hpp"
#include "storage/format.hpp"

namespace waybill::jms {
namespace {

constexpr size_t checksum_size = sizeof(uint64_t);

// A TextMessage on the bus is likely XML or JSON, so there it is not called plain.
Bytes implied_type(BodyKind kind, Bytes exchange) {
  switch (kind) {
    case BodyKind::text:
      return exchange == engine::bus_exchange ? "" : "text/plain";
    case BodyKind::map:
    case BodyKind::stream:
      return "application/json";
    case BodyKind::object:
      return java_object_type;
    default:
      return {};
  }
}

bool names_text(Bytes content_type) {
  const Bytes type = content_type.substr(0, content_type.find_first_of("; "));
  return boost::istarts_with(type, "text/") || boost::iends_with(type, "json") ||
         boost::iends_with(type, "xml");
}

void read_body(const Message& message, Content& content) {
  const auto mark = static_cast<uint8_t>(message.annotations[note::kind].integer().value_or(0));
  const auto kind = static_cast<BodyKind>(mark & note::kind_bits);
  const bool is_marked = (mark & note::is_certain) != 0;
  const bool has_values = kind == BodyKind::map || kind == BodyKind::stream;
  const Bytes values = has_values ? message.annotations.text(note::values) : Bytes();
  content.body = message.body;
  // A route's steps or an operator may have changed the body since.
  const bool is_as_sent = has_values
                              ? values.size() >= checksum_size &&
                                    load<uint64_t>(values.data()) == storage::checksum(message.body)
                              : kind != BodyKind::none || message.body.empty();
  const bool is_recoded =
      kind == BodyKind::text && message.exchange == engine::bus_exchange && !is_utf8(message.body);
  if (is_marked && is_as_sent && !is_recoded) {
    content.kind = kind;
    content.body = has_values ? values.substr(checksum_size) : message.body;
    if ((mark & note::has_implied_type) != 0 && content.content_type == implied_type(kind, {})) {
      content.content_type = {};
    }
    return;
  }
  const bool may_be_text =
      kind == BodyKind::text || names_text(content.content_type) ||
      (content.content_type.empty() && message.exchange == engine::bus_exchange);
  if (content.content_type == java_object_type) {
    content.kind = BodyKind::object;
  } else if (may_be_text && is_utf8(message.body)) {
    content.kind = BodyKind::text;
  }
}

std::optional<Destination> read_reply_to(const Properties& properties) {
  if (const auto key = properties.headers().find(protocols::reply_topic_header)) {
    return Destination{.kind = Destination::Kind::topic,
                       .exchange = std::string(topic_exchange),
                       .key = std::string(key->value)};
  }
  if (!properties.has(Property::reply_to)) {
    return std::nullopt;
  }
  auto named = Destination::named(Destination::Type::queue, properties.get(Property::reply_to));
  return named ? std::optional(std::move(*named)) : std::nullopt;
}

// Not through TableWriter, which would take memory from the heap for each message.
void append_field(Buffer& out, Bytes name, char type, Bytes value) {
  char* to = put(put_short_string(out.reserve(name.size() + value.size() + 6), name), type);
  if (type == 'S' || type == 'x') {
    to = put_big(to, static_cast<uint32_t>(value.size()));
  }
  out.commit(put_bytes(to, value));
}

template <typename Number>
void append_unless_zero(Buffer& out, Bytes name, char type, Number number) {
  if (number != 0) {
    std::array<char, sizeof number> bytes{};
    put_big(bytes.data(), static_cast<std::make_unsigned_t<Number>>(number));
    append_field(out, name, type, {bytes.data(), bytes.size()});
  }
}

Result<> set_texts(const Content& content, Properties& properties, Buffer& headers) {
  struct Text {
    Property property;
    Bytes value;
    Bytes name;
  };
  for (const auto& [property, value, name] :
       {Text{Property::message_id, content.message_id, header::message_id},
        Text{Property::correlation_id, content.correlation_id, header::correlation_id},
        Text{Property::type, content.type, header::type},
        Text{Property::content_type, content.content_type, "content type"},
        Text{Property::content_encoding, content.content_encoding, "content encoding"},
        Text{Property::user_id, content.user_id, "user id"}}) {
    if (value.size() > UINT8_MAX && !Content::is_mapped_header(name)) {
      return fail(Errc::precondition_failed, "the message's {} is longer than 255 bytes", name);
    }
    if (value.size() > UINT8_MAX) {
      append_field(headers, name, 'S', value);
    } else if (!value.empty()) {
      properties.set(property, value);
    }
  }
  return {};
}

// An AMQP 0-9-1 client answers to a queue's name, and an MQTT client to the header's topic.
Result<std::string> spell_reply_to(const Destination& to, Buffer& headers) {
  std::string spelled = to.key;
  if (!to.is_queue()) {
    Destination().spell(spelled, to.exchange, to.key);
  }
  if (to.kind == Destination::Kind::topic) {
    append_field(headers, protocols::reply_topic_header, 'S', to.key);
  }
  if (spelled.size() > UINT8_MAX) {
    return fail(Errc::precondition_failed, "the message's reply-to is longer than 255 bytes");
  }
  return spelled;
}

}  // namespace

bool Content::is_mapped_header(Bytes name) {
  constexpr std::array names{header::group_id,
                             header::artemis_group_id,
                             header::group_sequence,
                             header::message_id,
                             header::correlation_id,
                             header::type,
                             protocols::reply_topic_header,
                             engine::instruction::scheduled};
  return std::ranges::count(names, name) > 0;
}

Content Content::of(const Message& message) {
  Properties properties;
  ensure(properties.decode(message.properties));
  const Table headers = properties.headers();
  Content content{
      .properties = headers,
      .message_id = long_property(properties, Property::message_id, header::message_id),
      .correlation_id = long_property(properties, Property::correlation_id, header::correlation_id),
      .type = long_property(properties, Property::type, header::type),
      .reply_to = read_reply_to(properties),
      .is_persistent = properties.persistent(),
      .timestamp = timestamp_of(message, properties),
      .expiration = expiration_of(message, properties),
      .content_type = properties.get(Property::content_type),
      .content_encoding = properties.get(Property::content_encoding),
      .user_id = properties.get(Property::user_id),
      .native = message.annotations.text(note::native)};
  if (properties.has(Property::priority)) {
    content.priority = properties.priority();
  }
  if (!headers.empty()) {
    const Field due = headers[engine::instruction::scheduled];
    content.delivery_time =
        (due.is_text() ? parse_number<int64_t>(due.value) : due.integer()).value_or(0);
    content.group_id = group_of(headers);
    content.group_sequence = group_sequence_of(headers);
  }
  read_body(message, content);
  return content;
}

Result<Message> Packer::pack(const Content& content, const Destination& to, Time now) {
  Properties properties;
  headers_.clear();
  annotations_.clear();
  WAYBILL_TRY(set_texts(content, properties, headers_));
  const auto reply_to =
      content.reply_to ? spell_reply_to(*content.reply_to, headers_) : std::string();
  if (!reply_to) {
    return std::unexpected(reply_to.error());
  }
  if (!reply_to->empty()) {
    properties.set(Property::reply_to, *reply_to);
  }
  if (!content.group_id.empty()) {
    append_field(headers_, header::group_id, 'S', content.group_id);
  }
  append_unless_zero(headers_, header::group_sequence, 'I', content.group_sequence);
  append_unless_zero(headers_, engine::instruction::scheduled, 'l', content.delivery_time);
  headers_.append(content.properties.bytes());
  if (!headers_.empty()) {
    properties.set(Property::headers, headers_.view());
  }

  properties.set(Property::delivery_mode, content.is_persistent ? "\2" : "\1");
  const auto priority = static_cast<char>(content.priority.value_or(0));
  if (content.priority) {
    properties.set(Property::priority, {&priority, 1});
  }
  std::array<char, sizeof(uint64_t)> seconds{};
  if (content.timestamp > 0) {
    put_big(seconds.data(), static_cast<uint64_t>(content.timestamp / 1000));
    properties.set(Property::timestamp, {seconds.data(), seconds.size()});
  }
  std::string ttl;
  if (content.expiration > 0) {
    ttl = std::to_string(
        std::clamp<int64_t>(content.expiration - milliseconds_of(now), 0, engine::max_ttl_ms));
    properties.set(Property::expiration, ttl);
  }

  uint8_t mark = std::to_underlying(content.kind) | note::is_certain;
  if (const Bytes implied = implied_type(content.kind, to.exchange);
      content.content_type.empty() && !implied.empty()) {
    properties.set(Property::content_type, implied);
    mark |= note::has_implied_type;
  }
  append_unless_zero(annotations_, note::kind, 'B', mark);
  append_unless_zero(annotations_, note::timestamp, 'l', content.timestamp);
  append_unless_zero(annotations_, note::expiration, 'l', content.expiration);
  if (!content.native.empty()) {
    append_field(annotations_, note::native, 'x', content.native);
  }
  Bytes body = content.body;
  body_ = {};
  if (content.kind == BodyKind::map || content.kind == BodyKind::stream) {
    auto json = json_body({{}, content.kind == BodyKind::map ? 'F' : 'A', content.body});
    WAYBILL_TRY(json);
    body = body_ = std::move(*json);
    std::string values(checksum_size, '\0');
    put(values.data(), storage::checksum(body));
    append_field(annotations_, note::values, 'x', values.append(content.body));
  }
  properties_.clear();
  properties.encode(properties_);
  return Message{.exchange = to.exchange,
                 .routing_key = to.key,
                 .properties = properties_.view(),
                 .body = body,
                 .annotations = Table(annotations_.view()),
                 .arrived = now};
}

}  // namespace waybill::jms
