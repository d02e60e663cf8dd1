#include "protocols/stomp/sender.hpp"

#include "protocols/jms/sender.hpp"
#include "protocols/stomp/properties.hpp"
#include "protocols/stomp/queues.hpp"

namespace waybill::stomp {
namespace {

// As in ActiveMQ and Artemis, a body without a length is a text to JMS.
Table text_mark() {
  static constexpr auto kind = static_cast<char>(jms::BodyKind::text);
  static const TableWriter mark = TableWriter().add({jms::note::kind, 'B', {&kind, 1}});
  return mark.view();
}

}  // namespace

Result<Step> Sender::send(Frame& frame, engine::Session& session) {
  if (frame.has(Header::message_id)) [[unlikely]] {
    return fail(Errc::command_invalid, "'message-id' is not allowed on SEND: use amqp-message-id");
  }
  const engine::Context& context = wire_.context();
  if (topology_version_ != context.topology_version || frame.get(Header::destination) != text_ ||
      frame.get(Header::destination_type) != type_) [[unlikely]] {
    WAYBILL_TRY(resolve(frame));
  }
  if (frame.get(Header::reply_to).starts_with(jms::temp_queue_prefix)) [[unlikely]] {
    auto queue = subscriptions_.temporary_queue(frame.get(Header::reply_to));
    WAYBILL_TRY(queue);
    frame.set(Header::reply_to, *queue);
  }
  WAYBILL_TRY(encode_properties(frame, scratch_.properties));
  WAYBILL_TRY(scratch_.publication.take(
      {.exchange = destination_.exchange,
       .routing_key = destination_.key,
       .properties = scratch_.properties.view(),
       .body = frame.body,
       .annotations = frame.has(Header::content_length) ? Table() : text_mark(),
       .arrived = context.clock.now()}));
  return jms::publish(wire_, session, scratch_.publication, text_);
}

Result<> Sender::resolve(const Frame& frame) {
  auto text = frame.require(Header::destination);
  WAYBILL_TRY(text);
  WAYBILL_TRY(destination_.parse(*text, frame.get(Header::destination_type)));
  if (destination_.kind == Destination::Kind::queue) {
    WAYBILL_TRY(declare_if_missing(wire_, destination_.key, frame));
  }
  text_ = *text;
  type_ = frame.get(Header::destination_type);
  topology_version_ = wire_.context().topology_version;
  return {};
}

}  // namespace waybill::stomp
