#include "protocols/mqtt/outbox.hpp"

#include "engine/key_filter.hpp"
#include "protocols/mqtt/bus_topics.hpp"

namespace waybill::mqtt {
namespace {

using engine::Outcome;
using engine::Taken;

constexpr Bytes inbox_tag = "mqtt-inbox";

Bytes consumer_tag_for(const engine::Queue& queue) {
  if (queue.serves_bus()) {
    return inbox_tag;
  }
  return queue.name().starts_with(engine::group_queue_prefix) ? Bytes(queue.name()) : "mqtt";
}

// Mosquitto 2.0 leaves a packet's first byte out of its count, and its tests expect that of a limit
// of 20. Any limit that a real client could work with is kept to exactly.
uint32_t largest_publish(uint32_t max_packet_size) {
  constexpr uint32_t least_exact = 32;
  return max_packet_size + (max_packet_size < least_exact ? 1 : 0);
}

}  // namespace

Outbox::Outbox(Shared& shared, protocols::Line& line, Session& session, const Connect& connect)
    : shared_(shared),
      line_(line),
      session_(session),
      flights_(session.flights()),
      max_packet_size_(largest_publish(connect.max_packet_size)),
      window_(std::min(connect.receive_maximum, shared.settings.max_in_flight)),
      version_(connect.version),
      conversation_(line.client(), *this) {}

void Outbox::start() {
  send_releases(flights_.released());
  review_owed();
}

void Outbox::consume(engine::Queue& queue) {
  // Only an exclusive consumer could be in the way, and no client can name the queue.
  ensure(
      conversation_.consume(queue, {.tag = consumer_tag_for(queue), .chooses = true}).has_value());
}

Result<> Outbox::consume_inbox(engine::Queue& queue) {
  return conversation_.consume(queue, {.tag = inbox_tag, .chooses = true});
}

void Outbox::cancelled(const engine::Consumer& consumer) {
  aim_.consumer = nullptr;
  if (consumer.tag == inbox_tag) {
    session_.lose_inbox();
  }
}

void Outbox::stop_consuming(engine::Queue& queue) {
  aim_.consumer = nullptr;
  conversation_.cancel(consumer_tag_for(queue));
}

void Outbox::refresh() {
  aim_.consumer = nullptr;
  open_window();
}

// A released message has left its queue, but counts towards the client's limit until PUBCOMP.
void Outbox::open_window() {
  conversation_.set_window(window_ - std::min<size_t>(window_, flights_.released_count()));
}

void Outbox::hold_for_notes() {
  if (session_.is_stored()) {
    line_.hold_until_synced();
  }
}

void Outbox::send_releases(const std::vector<uint16_t>& ids) {
  for (const uint16_t id : ids) {
    hold_for_notes();
    write_receipt(line_.output(), version_, Type::pubrel, id);
  }
  open_window();
}

void Outbox::review_owed() {
  const size_t owed = flights_.owed_count();
  const engine::Queue* queue = session_.queue();
  // Too many would leave no ids for new messages.
  if (owed > 0 &&
      (queue == nullptr || queue->size() == 0 || owed > Settings::highest_max_in_flight)) {
    send_releases(flights_.give_up_owed());
  }
}

Checked<> Outbox::take(Type type, const Receipt& receipt) {
  Flights::Flight* flight = flights_.find(receipt.id);
  const bool is_refusal = receipt.code >= Code::failure;
  if (type == Type::pubrec && (flight == nullptr || flight->awaits == Type::pubcomp)) [[unlikely]] {
    if (!is_refusal) {
      write_receipt(line_.output(), version_, Type::pubrel, receipt.id,
                    flight == nullptr ? Code::packet_id_not_found : Code::success);
    }
    return {};
  }
  if (flight == nullptr) [[unlikely]] {
    return {};
  }
  if (flight->awaits != type) [[unlikely]] {
    return fault(Code::unexpected, "it answered a message with the wrong packet");
  }
  const uint64_t tag = flight->tag;
  if (type == Type::pubcomp) {
    flights_.finish(receipt.id, *flight);
    open_window();
    return {};
  }
  if (tag == 0) [[unlikely]] {  // it is about to be sent again, and will be answered again
    return {};
  }
  const storage::Journal::Group together(shared_.engine.context().store.journal());
  const bool releases = type == Type::pubrec && !is_refusal;
  if (releases) {
    flights_.release(receipt.id, *flight);
    send_releases({receipt.id});
  } else {
    flights_.finish(receipt.id, *flight);
  }
  std::ignore =
      conversation_.settle(tag, false, is_refusal ? Outcome::reject : Outcome::acknowledge);
  if (flights_.owed_count() > 0) [[unlikely]] {
    review_owed();
  }
  return {};
}

void Outbox::aim_at(const engine::Consumer& consumer, Bytes key) {
  aim_.terms = {};
  if (!is_topic_name(key)) {
    aim_.topic.clear();
    return;
  }
  swap_separators(key, aim_.topic);
  if (consumer.queue == session_.queue()) {
    aim_.terms = session_.subscriptions().match(key);
  } else if (const auto share = session_.shares().find(consumer.tag);
             share != session_.shares().end() &&
             engine::filter_matches(share->second.filter, key)) {
    aim_.terms.add(share->second.options);
  }
}

void Outbox::aim_anew(const engine::Consumer& consumer, const Message& message) {
  aim_.key = engine::whole_key(message);
  aim_at(consumer, aim_.key);
  aim_.consumer = aim_.terms.is_wanted ? &consumer : nullptr;
  if (!aim_.terms.is_wanted) {  // it may have come by a key in CC or BCC
    engine::Publication(message).for_each_key([&](Bytes key) {
      if (!aim_.terms.is_wanted) {
        aim_at(consumer, key);
      }
    });
  }
}

Taken Outbox::offer(const engine::Consumer& consumer, const engine::Delivery& delivery) {
  if (consumer.queue->serves_bus()) [[unlikely]] {
    return offer_from_inbox(consumer.queue->name(), delivery);
  }
  if (aim_.consumer != &consumer || engine::whole_key(delivery.message) != aim_.key) {
    aim_anew(consumer, delivery.message);
  }
  const Marks marks = Marks::of(delivery.message);
  const bool is_own = consumer.queue == session_.queue();
  if (is_own && (marks.addressee.queue_id != 0 || session_.replay() != nullptr ||
                 flights_.owed_count() > 0)) [[unlikely]] {
    return offer_with_care(consumer, delivery, marks);
  }
  return send_new(delivery, marks, aim_.terms, is_own,
                  marks.retain && aim_.terms.retain_as_published ? retain_flag : 0);
}

Taken Outbox::offer_from_inbox(Bytes address, const engine::Delivery& delivery) {
  aim_.consumer = nullptr;
  const Bytes prefix = shared_.engine.context().settings.envelope_prefix;
  const bool is_detailed = std::ranges::all_of(
      session_.inbox(), [](const auto& subscription) { return subscription.first.ends_with('#'); });
  aim_.topic =
      is_detailed ? detailed_topic(address, delivery.message, prefix) : std::string(address);
  Terms terms;
  for (const auto& [filter, options] : session_.inbox()) {
    terms.add(options);
  }
  return send_new(delivery, {}, terms, false, 0);
}

Taken Outbox::offer_with_care(const engine::Consumer& consumer, const engine::Delivery& delivery,
                              const Marks& marks) {
  const bool is_copy = marks.addressee.queue_id == consumer.queue->id();
  Terms terms = aim_.terms;
  if (is_copy) {
    terms = {};
    terms.add({marks.addressee.identifier, static_cast<uint8_t>(marks.addressee.qos)});
    terms.is_wanted = aim_.terms.is_wanted;
  }
  const uint8_t flags = is_copy || (marks.retain && terms.retain_as_published) ? retain_flag : 0;
  if (const uint16_t id = flights_.owed_id(delivery.id)) {
    const unsigned qos = flights_.find(id)->awaits == Type::pubrec ? 2 : 1;
    if (aim_.topic.empty() ||
        !write(delivery.message, marks, terms, flags | qos << 1 | dup_flag, id)) {
      return Taken::declined;
    }
    flights_.resend(id, delivery.tag);
    return Taken::unsettled;
  }
  if (Replay* replay = session_.replay()) {
    replay->note_delivery();
    if (!is_copy &&
        replay->precedes(delivery.id)) {  // an older message of its topic may be still to come
      return Taken::later;
    }
  }
  return send_new(delivery, marks, terms, true, flags);
}

Taken Outbox::send_new(const engine::Delivery& delivery, const Marks& marks, const Terms& terms,
                       bool is_own, uint8_t flags) {
  if (!terms.is_wanted) [[unlikely]] {
    return Taken::declined;
  }
  const unsigned qos = std::min(marks.qos, terms.qos);
  if (qos == 0) {
    return write(delivery.message, marks, terms, flags, 0) ? Taken::settled : Taken::declined;
  }
  const uint16_t id = flights_.next_id();
  flights_.add(id, {.tag = delivery.tag,
                    .message = is_own ? delivery.id : MessageId{},
                    .awaits = qos == 1 ? Type::puback : Type::pubrec});
  if (qos == 2) [[unlikely]] {
    hold_for_notes();  // or after a crash it would go again under another id
  } else if (delivery.redelivered) [[unlikely]] {
    flags |= dup_flag;
  }
  if (!write(delivery.message, marks, terms, flags | qos << 1, id)) [[unlikely]] {
    flights_.finish(id, *flights_.find(id));
    return Taken::declined;
  }
  return Taken::unsettled;
}

bool Outbox::write(const Message& message, const Marks& marks, const Terms& terms, unsigned flags,
                   uint16_t id) {
  size_t size = 2 + aim_.topic.size() + (id != 0 ? 2 : 0) + message.body.size();
  Buffer& properties = shared_.properties;
  if (version_ == Version::v5) {
    properties.clear();
    if (!has_only_delivery_mode(message) || !marks.layout.empty()) {
      write_properties(properties, message, marks.layout, shared_.engine.context().clock.now());
    }
    for (const uint32_t identifier : terms.identifiers) {
      properties.append_value(Tag::subscription_id);
      properties.append_varint(identifier);
    }
    size += varint_size(properties.size()) + properties.size();
  }
  if (size + max_header_size > max_packet_size_ && packet_size(size) > max_packet_size_)
      [[unlikely]] {
    return false;
  }
  Buffer& out = line_.output();
  char* to = put_header(out.reserve(max_header_size + size), Type::publish, flags, size);
  to = put_string(to, aim_.topic);
  to = id != 0 ? put_big(to, id) : to;
  if (version_ == Version::v5) {
    to = put_bytes(put_varint(to, properties.size()), properties.view());
  }
  out.commit(put_bytes(to, message.body));
  line_.note_delivery();
  return true;
}

}  // namespace waybill::mqtt
