#include "protocols/mqtt/mapping.hpp"

#include "base/text.hpp"
#include "engine/bus_port.hpp"
#include "message/identity.hpp"
#include "protocols/line/replies.hpp"

namespace waybill::mqtt {
namespace {

constexpr Bytes flags_annotation = "q";
constexpr Bytes addressee_annotation = "mqtt-for";
// A list of properties, where a tag with this bit and no value stands for one that the message has.
constexpr Bytes layout_annotation = "mqtt-layout";
constexpr uint8_t mapped_bit = 0x80;

constexpr Bytes response_header = protocols::reply_topic_header;
constexpr Bytes correlation_header = "x-correlation-id";  // as RabbitMQ names it

bool is_own_header(Bytes name) {
  return name == response_header || name == correlation_header;
}

class Intake {
 public:
  explicit Intake(Bytes encoded, TableWriter headers = {}) : headers_(std::move(headers)) {
    ensure(properties_.decode(encoded));
  }

  // False if it has no place.
  bool take(const Tagged& property) {
    const bool is_short = property.text.size() <= UINT8_MAX;
    switch (property.tag) {
      case Tag::message_expiry:
        expiration_ = std::to_string(std::min(property.number * int64_t{1000}, engine::max_ttl_ms));
        return set(Property::expiration, expiration_);
      case Tag::content_type:
        return is_short && set(Property::content_type, property.text);
      case Tag::response_topic:
        headers_.text(response_header, swap_separators(property.text));
        return !is_short || set(Property::reply_to, property.text);
      case Tag::correlation_data:
        if (is_short && is_string(property.text)) {
          return set(Property::correlation_id, property.text);
        }
        headers_.add({correlation_header, 'x', property.text});
        return true;
      case Tag::user_property:
        if (property.name.size() > UINT8_MAX || is_own_header(property.name) ||
            property.name == "CC" || property.name == "BCC") {
          return false;
        }
        headers_.text(property.name, property.text);
        return true;
      default:
        return false;
    }
  }

  std::string encode() {
    if (!headers_.bytes().empty()) {
      set(Property::headers, headers_.bytes());
    }
    return properties_.encode();
  }

 private:
  bool set(Property property, Bytes value) {
    properties_.set(property, value);
    return true;
  }

  Properties properties_;
  TableWriter headers_;
  std::string expiration_;
};

class Outflow {
 public:
  Outflow(Buffer& out, const Message& message, Time now) : out_(out), age_(now - message.arrived) {
    ensure(properties_.decode(message.properties));
    header_ = properties_.headers().begin();
  }

  void write_encoded(const Tagged& property) {
    written_ |= property.tag != Tag::user_property ? tag_set(property.tag) : 0;
    out_.append(property.encoded);
  }

  // Each only once, and if the message has it.
  void write(Tag tag) {
    if (tag == Tag::user_property) {
      write_next_header();
    } else if ((std::exchange(written_, written_ | tag_set(tag)) & tag_set(tag)) != 0) {
      return;
    } else if (tag == Tag::message_expiry) {
      write_expiry();
    } else if (tag == Tag::content_type) {
      write_text(tag, value_of(Property::content_type), is_string);
    } else if (tag == Tag::response_topic) {
      const auto key = response_key();
      const std::string topic = key ? swap_separators(*key) : "";
      write_text(tag, key ? std::optional<Bytes>(topic) : value_of(Property::reply_to),
                 is_topic_name);
    } else {
      const auto data = properties_.headers().find(correlation_header);
      write_text(tag, data ? data->value : value_of(Property::correlation_id),
                 [](Bytes bytes) { return bytes.size() <= UINT16_MAX; });
    }
  }

  // False if there is none left.
  bool write_next_header() {
    for (; header_ != std::default_sentinel; ++header_) {
      const Field& header = *header_;
      const std::string typed = header.is_text() ? "" : text_of(header);
      const Bytes text = header.is_text() ? header.value : typed;
      if (!is_own_header(header.name) && is_string(header.name) && is_string(text)) {
        out_.append_value(Tag::user_property);
        append_string(out_, header.name);
        append_string(out_, text);
        ++header_;
        return true;
      }
    }
    return false;
  }

 private:
  // On amq.topic, where the message says so or a STOMP client has named a topic.
  std::optional<Bytes> response_key() const {
    constexpr Bytes stomp_topic = "/topic/";
    if (const auto key = properties_.headers().find(response_header)) {
      return key->value;
    }
    const Bytes address = properties_.get(Property::reply_to);
    return address.starts_with(stomp_topic) ? std::optional(address.substr(stomp_topic.size()))
                                            : std::nullopt;
  }

  std::optional<Bytes> value_of(Property property) const {
    return properties_.has(property) ? std::optional(properties_.get(property)) : std::nullopt;
  }

  void write_text(Tag tag, std::optional<Bytes> text, bool (*may_be_sent)(Bytes)) {
    if (text && may_be_sent(*text)) {
      out_.append_value(tag);
      append_string(out_, *text);
    }
  }

  void write_expiry() {
    if (const auto life = parse_number<int64_t>(properties_.get(Property::expiration))) {
      const Duration left = std::max(Duration(*life) - std::max(age_, 0ms), 0ms);
      out_.append_value(Tag::message_expiry);
      out_.append_value(std::byteswap(
          static_cast<uint32_t>(std::chrono::ceil<std::chrono::seconds>(left).count())));
    }
  }

  Buffer& out_;
  const Duration age_;
  Properties properties_;
  Table::Iterator header_{Bytes()};
  uint64_t written_ = 0;
};

}  // namespace

Marks Marks::search(Table annotations) {
  Marks marks;
  for (const Field& note : annotations) {
    if (note.name == flags_annotation) {
      marks.qos = note.value[0] >> 1;
      marks.retain = (note.value[0] & retain_flag) != 0;
    } else if (note.name == layout_annotation) {
      marks.layout = note.value;
    } else if (note.name == addressee_annotation) {
      marks.addressee = load<Addressee>(note.value.data());
    }
  }
  return marks;
}

void Composer::elaborate(Bytes list, Message& message) {
  Intake intake(message.properties);
  std::string layout;
  bool is_usual = true;  // all have a place, and they come in the order of their tags
  Tag last{};
  for (FieldReader reader(list); !reader.at_end();) {
    const Tagged property = reader.property();
    if ((tag_set(property.tag) & message_tags) == 0) {
      continue;
    }
    if (intake.take(property)) {
      layout += static_cast<char>(std::to_underlying(property.tag) | mapped_bit);
      is_usual &= std::exchange(last, property.tag) <= property.tag;
    } else {
      layout += property.encoded;
      is_usual = false;
    }
  }
  properties_ = intake.encode();
  annotations_ = TableWriter(message.annotations);
  if (!is_usual) {
    annotations_.text(layout_annotation, layout);
  }
  if (message.routing_key.size() > UINT8_MAX) {
    annotations_.text(annotation::long_key, message.routing_key);
    message.routing_key = cut_between_characters(message.routing_key, UINT8_MAX);
  }
  message.properties = properties_;
  message.annotations = annotations_.view();
}

Message Composer::compose_for_bus(const Post& post, TableWriter envelope, Time now) {
  Intake intake(Bytes("\0\0", 2), std::move(envelope));
  for (FieldReader reader(post.properties); !reader.at_end();) {
    intake.take(reader.property());
  }
  properties_ = intake.encode();
  return {engine::bus_exchange, {}, properties_, post.payload, {}, now};
}

Message Composer::copy(Message retained, const Addressee& addressee, std::optional<Duration> life,
                       Time now) {
  if (life) {
    Properties properties;
    ensure(properties.decode(retained.properties));
    // It has grown if the clock has been set back.
    const std::string expiration = std::to_string(std::min(life->count(), engine::max_ttl_ms));
    properties.set(Property::expiration, expiration);
    properties_ = properties.encode();
    retained.properties = properties_;
  }
  annotations_ = TableWriter(retained.annotations);
  annotations_.text(addressee_annotation,
                    {reinterpret_cast<const char*>(&addressee), sizeof addressee});
  retained.annotations = annotations_.view();
  retained.arrived = now;
  return retained;
}

// The properties may have changed since the layout was made, as a dead letter's headers have.
void write_properties(Buffer& out, const Message& message, Bytes layout, Time now) {
  Outflow outflow(out, message, now);
  for (FieldReader reader(layout); !reader.at_end();) {
    if ((static_cast<uint8_t>(reader.rest()[0]) & mapped_bit) != 0) {
      outflow.write(static_cast<Tag>(reader.read<uint8_t>() & ~mapped_bit));
    } else {
      outflow.write_encoded(reader.property());
    }
  }
  for (const Tag tag :
       {Tag::message_expiry, Tag::content_type, Tag::response_topic, Tag::correlation_data}) {
    outflow.write(tag);
  }
  while (outflow.write_next_header()) {
  }
}

}  // namespace waybill::mqtt
