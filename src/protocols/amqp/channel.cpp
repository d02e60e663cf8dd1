// A channel's messages, in and out. channel_methods.cpp has its other methods.
#include "protocols/amqp/channel.hpp"

namespace waybill::amqp {

Channel::Channel(Wire& wire, uint16_t number, engine::Publication& publication)
    : wire_(wire),
      context_(wire.client().context()),
      publication_(publication),
      number_(number),
      incoming_(wire.assembling),
      topology_(wire, number),
      session_(wire.client(), *this) {}

Result<Step> Channel::take(const Frame& frame) {
  if (incoming_.awaits() == Incoming::Awaits::header) {
    return take_header(frame);
  }
  if (incoming_.awaits() == Incoming::Awaits::body) {
    return take_body(frame);
  }
  if (frame.type != FrameType::method) [[unlikely]] {
    return fail(Errc::unexpected_frame, "expected method frame, got non method frame instead");
  }
  const Method method = method_of(frame);
  MethodFields fields(frame);
  if (method == Method::basic_publish) {
    WAYBILL_TRY(start_publish(fields));
  } else if (method == Method::basic_ack || method == Method::basic_nack ||
             method == Method::basic_reject) {
    WAYBILL_TRY(settle(method, fields));
  } else {
    context_.run_queues();  // what it reports must follow from all that came before it
    return take_request(method, fields);
  }
  return Step::done;
}

Result<> Channel::start_publish(MethodFields& fields) {
  fields.big<uint16_t>();  // reserved
  const Bytes exchange = fields.short_string();
  const Bytes routing_key = fields.short_string();
  const auto [mandatory, immediate] = fields.flags<2>();
  WAYBILL_TRY(fields.finish());
  incoming_.start(exchange, routing_key, mandatory);
  return immediate ? fail(Errc::not_implemented, "immediate=true") : Result<>();
}

Result<Step> Channel::take_header(const Frame& frame) {
  if (frame.type != FrameType::header) [[unlikely]] {
    return fail(Errc::unexpected_frame,
                "expected content header for class 60, got non content header frame instead");
  }
  ByteReader fields(frame.payload);
  const auto content_class = fields.big<uint16_t>();
  fields.big<uint16_t>();  // weight, unused
  const auto body_size = fields.big<uint64_t>();
  if (content_class != basic_class) [[unlikely]] {
    return fail(Errc::unexpected_frame,
                "expected content header for class 60, got one for class {} instead",
                content_class);
  }
  if (body_size > context_.settings.max_message_size) [[unlikely]] {
    return fail(Errc::precondition_failed, "message size {} is larger than configured max size {}",
                body_size, context_.settings.max_message_size);
  }
  if (!wire_.admit(body_size + frame.payload.size())) [[unlikely]] {
    return Step::wait;
  }
  incoming_.set_header(fields.rest(), body_size);
  return body_size == 0 ? publish(0) : Step::done;
}

Result<Step> Channel::take_body(const Frame& frame) {
  if (frame.type != FrameType::body) [[unlikely]] {
    return fail(Errc::unexpected_frame,
                "expected content body, got non content body frame instead");
  }
  const size_t missing = incoming_.missing();
  if (frame.payload.size() > missing) [[unlikely]] {
    return fail(Errc::bad_frame, "content body frame exceeds remaining content size");
  }
  // Time may have passed since its header was admitted.
  const bool is_last = frame.payload.size() == missing;
  if (is_last && !wire_.admit(incoming_.body_size())) [[unlikely]] {
    return Step::wait;
  }
  incoming_.add_body(frame.payload);
  if (is_last) [[likely]] {
    return publish(frame.payload.size());
  }
  constexpr size_t most_interleaved = 8;
  if (wire_.assembling > most_interleaved * context_.settings.max_message_size) {
    return fail(Errc::not_allowed, "unfinished messages on this connection take more than {} bytes",
                most_interleaved * context_.settings.max_message_size);
  }
  return Step::done;
}

Result<Step> Channel::publish(size_t last_part_size) {
  incoming_.message().arrived = context_.clock.now();
  WAYBILL_TRY(publication_.take(incoming_.message()));
  if (publication_.properties().get(Property::reply_to) == reply_queue) [[unlikely]] {
    WAYBILL_TRY(address_reply());
  }
  auto published = session_.publish(publication_, incoming_.mandatory());
  WAYBILL_TRY(published);
  if (published->waits) [[unlikely]] {
    incoming_.take_back(last_part_size);
    return Step::wait;
  }
  if (confirms_) {
    confirms_->add(*published);
  }
  incoming_.clear();
  return Step::done;
}

Result<> Channel::address_reply() {
  if (wire_.client().host().find_queue(reply_address_) == nullptr) {
    return fail(Errc::precondition_failed, "fast reply consumer does not exist");
  }
  Properties properties = publication_.properties();
  properties.set(Property::reply_to, reply_address_);
  publication_.replace_properties(properties);
  return {};
}

Result<> Channel::settle(Method method, MethodFields& fields) {
  const auto tag = fields.big<uint64_t>();
  const auto [first, second] = fields.flags<2>();
  WAYBILL_TRY(fields.finish());
  if (method == Method::basic_ack) [[likely]] {
    return session_.settle(tag, first, engine::Outcome::acknowledge);
  }
  const bool is_nack = method == Method::basic_nack;
  const bool requeue = is_nack ? second : first;
  return session_.settle(tag, is_nack && first,
                         requeue ? engine::Outcome::requeue : engine::Outcome::reject);
}

bool Channel::catch_up() {
  incoming_.keep();
  return confirms_ && confirms_->send_synced();
}

void Channel::wind_up() {
  context_.run_queues();
  if (confirms_) {
    confirms_->send_all();
  }
  if (session_.has_settled_durably() && !context_.store.journal().is_stalled()) {
    wire_.hold_until_synced();
  }
}

void Channel::deliver(const engine::Consumer& consumer, const engine::Delivery& delivery) {
  wire_.method(number_, Method::basic_deliver)
      .short_string(consumer.tag)
      .u64(delivery.tag)
      .flag(delivery.redelivered)
      .short_string(delivery.message.exchange)
      .short_string(delivery.message.routing_key);
  wire_.content(number_, delivery.message);
}

void Channel::deliver_got(const engine::Delivery& delivery, uint64_t remaining) {
  wire_.method(number_, ok(Method::basic_get))
      .u64(delivery.tag)
      .flag(delivery.redelivered)
      .short_string(delivery.message.exchange)
      .short_string(delivery.message.routing_key)
      .count(remaining);
  wire_.content(number_, delivery.message);
}

void Channel::return_unroutable(const Message& message) {
  constexpr uint16_t no_route = 312;
  wire_.method(number_, Method::basic_return)
      .u16(no_route)
      .short_string("NO_ROUTE")
      .short_string(message.exchange)
      .short_string(message.routing_key);
  wire_.content(number_, message);
}

engine::Session::Details Channel::details() const {
  return {number_, consumer_prefetch_, confirms_.has_value(), confirms_ ? confirms_->waiting() : 0};
}

// A browser has come to the end of its queue.
void Channel::ran_dry(const engine::Consumer& consumer) {
  cancelled(consumer);
}

void Channel::cancelled(const engine::Consumer& consumer) {
  if (wire_.negotiated().hears_of_cancels) {
    wire_.method(number_, Method::basic_cancel).short_string(consumer.tag).flag(true);
  }
}

}  // namespace waybill::amqp
