#include "protocols/amqp1/composition.hpp"

#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>

#include "base/encodings.hpp"
#include "protocols/amqp1/address.hpp"
#include "protocols/amqp1/conversion.hpp"
#include "protocols/amqp1/reading.hpp"
#include "storage/format.hpp"

namespace waybill::amqp1 {
namespace {

using jms::BodyKind;
using jms::Content;

// Application properties may only have simple values.
bool is_compound(const Field& field) {
  return field.type == 'F' || field.type == 'A';
}

bool is_same_field(const Field& one, const Field& other) {
  return one.name == other.name && one.type == other.type && one.value == other.value;
}

MessageType message_type_of(BodyKind kind) {
  constexpr std::array types{MessageType::plain, MessageType::text,   MessageType::bytes,
                             MessageType::map,   MessageType::stream, MessageType::object};
  return types[std::to_underlying(kind)];
}

Sections head_of(const std::optional<Original>& original) {
  Sections sections;
  return !original || sections.read(original->head) ? sections : Sections();
}

class Composition {
 public:
  Composition(const engine::Delivery& delivery, bool is_for_jms, Buffer& room)
      : delivery_(delivery),
        is_for_jms_(is_for_jms),
        room_(room),
        out_(room),
        stored_(Content::of(delivery.message)),
        original_(Original::decode(stored_.native)),
        has_own_body_(original_ && original_->body_checksum == storage::checksum(stored_.body)),
        sections_(head_of(original_)),
        sent_(sections_) {}

  Pieces write(Time now) {
    room_.clear();
    const bool has_own_properties = are_properties_as_sent();
    write_header(now);
    write_annotations(has_own_properties);
    write_standard();
    if (has_own_properties) {
      room_.append(sections_.application_properties.encoded);
    } else {
      write_properties();
    }
    if (has_own_body_) {
      room_.append(original_->body);
      return {room_.view(), original_->has_whole_body ? Bytes() : stored_.body, original_->footer};
    }
    const Bytes body = write_body();
    return {room_.view(), body, {}};
  }

 private:
  void write_header(Time now) {
    out_.describe(Descriptor::header).list([&](Writer& fields) {
      fields.boolean(stored_.is_persistent);
      stored_.priority ? fields.number(Type::uint8, *stored_.priority) : fields.null();
      if (stored_.expiration > 0) {
        const int64_t left = stored_.expiration - milliseconds_of(now);
        fields.number<uint32_t>(Type::uint32, std::clamp<int64_t>(left, 1, UINT32_MAX));
      } else {
        fields.null();
      }
      fields.boolean(!delivery_.redelivered).number<uint32_t>(Type::uint32, delivery_.earlier);
    });
  }

  void write_annotations(bool has_own_properties) {
    const Message& message = delivery_.message;
    if (has_own_body_ && has_own_properties && message.exchange.empty() && !has_new_reply_to()) {
      room_.append(sections_.annotations.encoded);
      return;
    }
    out_.describe(Descriptor::message_annotations).map([&](Writer& items) {
      // The broker's own stand in for any of the same name.
      boost::unordered_flat_set<Bytes> written;
      const auto name = [&](Bytes key) -> Writer& {
        written.insert(key);
        return items.symbol(key);
      };
      const auto note_type = [&](Bytes key, auto type) {
        name(key).number<uint8_t>(Type::int8, std::to_underlying(type));
      };
      if (!has_own_body_) {
        note_type(annotation::message_type, message_type_of(stored_.kind));
      }
      if (!original_) {
        note_type(annotation::destination_type, jms::Destination::of(message).type());
      }
      if (stored_.reply_to && has_new_reply_to()) {
        note_type(annotation::reply_type, stored_.reply_to->type());
      }
      if (!original_ && stored_.delivery_time > 0) {
        name(annotation::delivery_time).number<uint64_t>(Type::int64, stored_.delivery_time);
      }
      if (!message.exchange.empty()) {
        write_text(name(annotation::exchange), message.exchange);
        write_text(name(annotation::routing_key), message.routing_key);
      }
      stored_.for_each_property([&](const Field& field) {
        if (is_compound(field) && field.name.starts_with("x-") && !written.contains(field.name) &&
            is_utf8(field.name)) {
          write_field(name(field.name), field, false);
        }
      });
      for (Items own(sections_.annotations); own.has_more();) {
        const Value key = own.next();
        if (const Value value = own.next(); !written.contains(key.text())) {
          items.raw(key.encoded).raw(value.encoded);
        }
      }
    });
  }

  bool has_new_reply_to() const {
    const auto& sent = sent_.content().reply_to;
    const auto& stored = stored_.reply_to;
    return sent.has_value() != stored.has_value() ||
           (sent && (sent->key != stored->key || sent->exchange != stored->exchange));
  }

  bool is_changed(Standard field) const {
    const Content& sent = sent_.content();
    switch (field) {
      case message_id:
        return stored_.message_id != sent.message_id;
      case user_id:
        return stored_.user_id != sent.user_id;
      case to:
        return !original_;
      case subject:
        return stored_.type != sent.type;
      case reply_to:
        return has_new_reply_to();
      case correlation_id:
        return stored_.correlation_id != sent.correlation_id;
      case content_type:
        return !has_own_body_ || stored_.content_type != sent.content_type;
      case content_encoding:
        return stored_.content_encoding != sent.content_encoding;
      case absolute_expiry_time:  // a dead letter has lost it
        return !original_ || (sent.expiration != 0 && stored_.expiration != sent.expiration);
      case creation_time:
        return stored_.timestamp != sent.timestamp;
      case group_id:  // a property may stand for these two
        return !original_ || (!sent.group_id.empty() && stored_.group_id != sent.group_id);
      case group_sequence:
        return !original_;
      default:
        return false;
    }
  }

  bool has_typed_body() const {
    return stored_.kind == BodyKind::map || stored_.kind == BodyKind::stream;
  }

  void write_standard() {
    std::array<bool, standard_count> changed{};
    for (uint8_t field = 0; field < standard_count; ++field) {
      changed[field] = is_changed(static_cast<Standard>(field));
    }
    if (std::ranges::count(changed, true) == 0) {
      room_.append(sections_.properties.encoded);
      return;
    }
    out_.describe(Descriptor::properties).list([&](Writer& fields) {
      for (uint8_t field = 0; field < standard_count; ++field) {
        if (!changed[field] || !write_stored(fields, static_cast<Standard>(field))) {
          changed[field] ? fields.null() : fields.copy(sent_[static_cast<Standard>(field)]);
        }
      }
    });
  }

  // False if the message has no such value.
  bool write_stored(Writer& out, Standard field) const {
    const auto text = [&](Type type, Bytes value) {
      const bool is_valid = type == Type::binary || is_utf8(value);
      const bool is_id = field == message_id || field == correlation_id;
      if (value.empty() || !(is_valid || is_id)) {
        return false;
      }
      out.announce(is_valid ? type : Type::binary, value.size()).raw(value);
      return true;
    };
    const auto number = [&](Type type, auto value) {
      if (value != 0) {
        out.number(type, static_cast<std::make_unsigned_t<decltype(value)>>(value));
      }
      return value != 0;
    };
    switch (field) {
      case message_id:
        return text(Type::string, stored_.message_id);
      case user_id:
        return text(Type::binary, stored_.user_id);
      case to:
        return text(Type::string, address_of(jms::Destination::of(delivery_.message), is_for_jms_));
      case subject:
        return text(Type::string, stored_.type);
      case reply_to:
        return stored_.reply_to && text(Type::string, address_of(*stored_.reply_to, is_for_jms_));
      case correlation_id:
        return text(Type::string, stored_.correlation_id);
      case content_type:
        return !has_typed_body() &&
               text(Type::symbol, stored_.kind == BodyKind::object ? jms::java_object_type
                                                                   : stored_.content_type);
      case content_encoding:
        return text(Type::symbol, stored_.content_encoding);
      case absolute_expiry_time:
        return number(Type::timestamp, stored_.expiration);
      case creation_time:
        return number(Type::timestamp, stored_.timestamp);
      case group_id:
        return text(Type::string, stored_.group_id);
      case group_sequence:
        return number(Type::uint32, stored_.group_sequence);
      default:
        return false;
    }
  }

  bool are_properties_as_sent() const {
    auto sent = sent_.content().properties.begin();
    const auto is_at_end = [&] {
      while (sent != std::default_sentinel && Content::is_mapped_header((*sent).name)) {
        ++sent;
      }
      return sent == std::default_sentinel;
    };
    bool are_same = true;
    stored_.for_each_property([&](const Field& field) {
      are_same = are_same && !is_at_end() && is_same_field(field, *sent);
      ++sent;
    });
    return are_same && is_at_end();
  }

  void write_properties() {
    // One that still has its value keeps its type too.
    boost::unordered_flat_map<Bytes, Field> converted;
    for (const Field& field : sent_.content().properties) {
      converted.emplace(field.name, field);
    }
    boost::unordered_flat_map<Bytes, Bytes> encoded;
    for (Items items(sections_.application_properties); items.has_more();) {
      const Bytes name = items.next().text();
      encoded.emplace(name, items.next().encoded);
    }
    out_.describe(Descriptor::application_properties).map([&](Writer& items) {
      stored_.for_each_property([&](const Field& field) {
        const auto own = encoded.find(field.name);
        if (own != encoded.end() && is_same_field(field, converted[field.name])) {
          items.string(field.name).raw(own->second);
        } else if (!is_compound(field) && is_utf8(field.name)) {
          write_field(items.string(field.name), field, false);
        }
      });
      for (const auto& [name, value] : encoded) {
        if (Content::is_mapped_header(name)) {
          items.string(name).raw(value);
        }
      }
    });
  }

  // Returns what is to follow, and need not be copied here.
  Bytes write_body() {
    if (stored_.kind == BodyKind::none) {
      out_.describe(Descriptor::amqp_value).null();
      return {};
    }
    if (has_typed_body()) {
      const bool is_map = stored_.kind == BodyKind::map;
      out_.describe(is_map ? Descriptor::amqp_value : Descriptor::amqp_sequence);
      write_field(out_, {{}, is_map ? 'F' : 'A', stored_.body}, true);
      return {};
    }
    const bool is_text = stored_.kind == BodyKind::text && is_utf8(stored_.body);
    out_.describe(is_text ? Descriptor::amqp_value : Descriptor::data)
        .announce(is_text ? Type::string : Type::binary, stored_.body.size());
    return stored_.body;
  }

  const engine::Delivery& delivery_;
  const bool is_for_jms_;
  Buffer& room_;
  Writer out_;
  const Content stored_;
  const std::optional<Original> original_;
  const bool has_own_body_;
  const Sections sections_;
  const Reading sent_;
};

}  // namespace

Pieces compose(const engine::Delivery& delivery, Time now, bool is_for_jms, Buffer& room) {
  return Composition(delivery, is_for_jms, room).write(now);
}

}  // namespace waybill::amqp1
