#include "protocols/stomp/subscription.hpp"

#include "base/text.hpp"
#include "protocols/stomp/properties.hpp"

namespace waybill::stomp {

std::optional<DeliveryId> DeliveryId::parse(Bytes text, Bytes session) {
  if (!text.starts_with(session) || !text.substr(session.size()).starts_with('.')) {
    return std::nullopt;
  }
  text.remove_prefix(session.size() + 1);
  const size_t dot = text.find('.');
  const auto subscription = parse_number<uint64_t>(text.substr(0, dot));
  const auto tag = dot == Bytes::npos ? std::nullopt : parse_number<uint64_t>(text.substr(dot + 1));
  return subscription && tag ? std::optional(DeliveryId{*subscription, *tag}) : std::nullopt;
}

Subscription::Subscription(Wire& wire, uint64_t serial, Request request)
    : Channel(wire), stomp_(wire), serial_(serial), request_(std::move(request)) {
  const Terms& terms = wire.terms();
  // The length comes before anything that a publisher chose: some clients just search for it.
  Buffer start;
  FrameWriter writer(start, terms.version);
  writer.command("MESSAGE");
  if (!request_.id.empty()) {
    writer.header("subscription", request_.id);
  }
  writer.encoded("content-length:");
  start_ = start.view();
  id_start_ = fmt::format("message-id:{}.{}.", terms.session, serial);
  if (terms.version == Version::v1_2 && request_.mode != AckMode::automatic) {
    ack_start_ = fmt::format("ack:{}.{}.", terms.session, serial);
  }
}

Result<> Subscription::start(engine::Queue& queue) {
  TableWriter arguments;
  if (request_.priority) {
    arguments.integer("x-priority", *request_.priority);
  }
  if (!request_.selector.empty() && request_.destination.is_queue()) {
    arguments.text(engine::asking::selector, request_.selector);
  }
  if (request_.browses) {
    arguments.flag(engine::asking::browse, true);
  }
  if (request_.is_exclusive) {
    arguments.flag(engine::asking::single_active, true);
  }
  queue_ = queue.name();
  return session().consume(queue, {.tag = request_.name(),
                                   .acknowledges = request_.mode != AckMode::automatic,
                                   .prefetch = request_.prefetch,
                                   .arguments = arguments.view()});
}

Result<> Subscription::settle(uint64_t tag, engine::Outcome outcome) {
  WAYBILL_TRY(session().settle(tag, request_.mode == AckMode::client, outcome));
  wire_.owe_sync(session().has_settled_durably());
  return {};
}

void Subscription::deliver(const engine::Consumer& /*consumer*/, const engine::Delivery& delivery) {
  const Message& message = delivery.message;
  if (message.routing_key != key_ || message.exchange != exchange_ || destination_line_.empty()) {
    note_route(message);
  }
  FrameWriter writer = stomp_.writer();
  writer.numbered(start_, message.body.size()).numbered(id_start_, delivery.tag);
  if (!ack_start_.empty()) {
    writer.numbered(ack_start_, delivery.tag);
  }
  writer.encoded(destination_line_.view());
  if (delivery.redelivered) [[unlikely]] {
    writer.encoded("redelivered:true\n").numbered("JMSXDeliveryCount:", delivery.earlier + 1);
  } else {
    writer.encoded("redelivered:false\n");
  }
  write_properties(writer, message);
  writer.finish(message.body);
  wire_.note_delivery();
}

void Subscription::note_route(const Message& message) {
  exchange_ = message.exchange;
  key_ = message.routing_key;
  const Destination& own = request_.destination;
  // A client that dispatches by destination expects its own spelling of it.
  const bool is_own =
      own.kind != Destination::Kind::known_queue && exchange_ == own.exchange && key_ == own.key;
  if (is_own) {
    spelled_ = request_.text;
  } else {
    own.spell(spelled_, exchange_, key_);
  }
  destination_line_.clear();
  FrameWriter(destination_line_, stomp_.terms().version).header("destination", spelled_);
}

// As ActiveMQ marks the end of a browse.
void Subscription::ran_dry(const engine::Consumer& /*consumer*/) {
  stomp_.writer()
      .numbered(start_, 0)
      .numbered(id_start_, 0)
      .header("destination", request_.text)
      .header("browser", "end")
      .finish();
}

void Subscription::cancelled(const engine::Consumer& /*consumer*/) {
  stomp_.refuse({Errc::forced, fmt::format("the server has cancelled subscription '{}': queue '{}' "
                                           "is deleted, or this user may no longer read it",
                                           request_.name(), queue_)},
                {"subscription", request_.name()});
}

engine::Session::Details Subscription::details() const {
  engine::Session::Details details = Channel::details();
  details.consumer_prefetch = request_.prefetch;
  return details;
}

}  // namespace waybill::stomp
