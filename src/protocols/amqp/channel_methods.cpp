// A channel's methods for consuming, and for its modes.
#include "protocols/amqp/channel.hpp"

namespace waybill::amqp {

Result<Step> Channel::take_request(Method method, MethodFields& fields) {
  engine::Client& client = wire_.client();
  auto step = client.is_asking() ? Step::wait : protocols::or_wait(take_method(method, fields));
  if (step != Step::wait) {
    client.end_request();
  }
  return step;
}

Result<Step> Channel::take_method(Method method, MethodFields& fields) {
  if (method == Method::basic_get) {
    return get(fields);
  }
  const size_t committing = method == Method::tx_commit ? session_.uncommitted_bytes() : 0;
  if (committing > 0 && !wire_.admit(committing)) {
    return Step::wait;
  }
  WAYBILL_TRY(take_simple_method(method, fields));
  return Step::done;
}

Result<> Channel::take_simple_method(Method method, MethodFields& fields) {
  switch (method) {
    case Method::basic_qos:
      return qos(fields);
    case Method::basic_consume:
      return consume(fields);
    case Method::basic_cancel:
      return cancel(fields);
    case Method::basic_cancel_ok:  // some clients answer the notice of a deleted queue
      return {};
    case Method::basic_recover:
    case Method::basic_recover_async:
      return recover(method, fields);
    case Method::channel_flow:
      return flow(fields);
    case Method::confirm_select:
      return select_confirms(fields);
    case Method::tx_select:
    case Method::tx_commit:
    case Method::tx_rollback:
      return transact(method, fields);
    case Method::access_request:  // from AMQP 0-8; old clients still ask for a ticket
      wire_.method(number_, ok(method)).u16(1);
      return {};
    default:
      return topology_.take(method, fields);
  }
}

Result<> Channel::qos(MethodFields& fields) {
  const auto size = fields.big<uint32_t>();
  const auto count = fields.big<uint16_t>();
  const auto [global] = fields.flags<1>();
  WAYBILL_TRY(fields.finish());
  if (size != 0) {
    return fail(Errc::not_implemented, "prefetch_size!=0 ({})", size);
  }
  // As in RabbitMQ, a limit for each consumer lifts the one for the channel.
  session_.set_prefetch(global ? count : 0);
  if (!global) {
    consumer_prefetch_ = count;
  }
  wire_.method(number_, ok(Method::basic_qos));
  return {};
}

Result<> Channel::consume(MethodFields& fields) {
  fields.big<uint16_t>();  // reserved
  const Bytes name = fields.short_string();
  std::string tag(fields.short_string());
  const auto [no_local, no_ack, exclusive, no_wait] = fields.flags<4>();
  const Table arguments = fields.table();
  WAYBILL_TRY(fields.finish());
  if (tag.empty()) {
    tag = "amq.ctag-" + wire_.client().request_token();
  }
  auto queue = name == reply_queue ? declare_reply_queue(no_ack) : topology_.find_queue(name);
  WAYBILL_TRY(queue);
  WAYBILL_TRY(session_.consume(**queue, {tag, !no_ack, exclusive, consumer_prefetch_, arguments}));
  if (!no_wait) {
    wire_.method(number_, ok(Method::basic_consume)).short_string(tag);
  }
  return {};
}

Result<engine::Queue*> Channel::declare_reply_queue(bool no_ack) {
  engine::VirtualHost& host = wire_.client().host();
  if (!no_ack) {
    return fail(Errc::precondition_failed, "reply consumer cannot acknowledge");
  }
  if (const auto* known = host.find_queue(reply_address_); known && !known->consumers().empty()) {
    return fail(Errc::precondition_failed, "reply consumer already set");
  }
  reply_address_ = fmt::format("{}.{}", reply_queue, wire_.client().request_token());
  return host.declare_queue({.name = reply_address_, .exclusive = true, .auto_delete = true},
                            &wire_.client(), true);
}

Result<> Channel::cancel(MethodFields& fields) {
  const Bytes tag = fields.short_string();
  const auto [no_wait] = fields.flags<1>();
  WAYBILL_TRY(fields.finish());
  // In a cluster the answer comes behind what the consumer is owed, which a cancel would overtake.
  if (const engine::Consumer* consumer = find_in(session_.consumers(), tag)) {
    WAYBILL_TRY(consumer->queue->take_census(wire_.client()));
  }
  session_.cancel(tag);
  if (!no_wait) {
    wire_.hold_until_done_everywhere();
    wire_.method(number_, Method::basic_cancel_ok).short_string(tag);
  }
  return {};
}

Result<Step> Channel::get(MethodFields& fields) {
  fields.big<uint16_t>();  // reserved
  const Bytes name = fields.short_string();
  const auto [no_ack] = fields.flags<1>();
  WAYBILL_TRY(fields.finish());
  auto queue = topology_.find_queue(name);
  WAYBILL_TRY(queue);
  auto got = session_.get(**queue, !no_ack);
  WAYBILL_TRY(got);
  if (*got == engine::Session::Got::nothing) {
    wire_.method(number_, Method::basic_get_empty).short_string("");
  }
  return *got == engine::Session::Got::not_yet ? Step::wait : Step::done;
}

Result<> Channel::recover(Method method, MethodFields& fields) {
  const auto [requeue] = fields.flags<1>();
  WAYBILL_TRY(fields.finish());
  if (!requeue) {
    return fail(Errc::not_implemented, "requeue=false");
  }
  session_.requeue_all();
  if (method == Method::basic_recover) {
    wire_.method(number_, ok(method));
  }
  return {};
}

Result<> Channel::flow(MethodFields& fields) {
  const auto [active] = fields.flags<1>();
  WAYBILL_TRY(fields.finish());
  if (!active) {
    return fail(Errc::not_implemented, "active=false");
  }
  wire_.method(number_, ok(Method::channel_flow)).flag(true);
  return {};
}

Result<> Channel::select_confirms(MethodFields& fields) {
  const auto [no_wait] = fields.flags<1>();
  WAYBILL_TRY(fields.finish());
  if (session_.is_transactional()) {
    return fail(Errc::precondition_failed, "cannot switch from tx to confirm mode");
  }
  if (!confirms_) {
    confirms_.emplace(wire_, number_);
  }
  if (!no_wait) {
    wire_.method(number_, ok(Method::confirm_select));
  }
  return {};
}

Result<> Channel::transact(Method method, MethodFields& fields) {
  WAYBILL_TRY(fields.finish());
  if (method == Method::tx_select) {
    if (confirms_) {
      return fail(Errc::precondition_failed, "cannot switch from confirm to tx mode");
    }
    session_.start_transactions();
  } else if (method == Method::tx_rollback) {
    WAYBILL_TRY(session_.rollback());
  } else {
    auto journaled = session_.commit();
    WAYBILL_TRY(journaled);
    if (*journaled) {
      wire_.hold_until_synced();
    }
  }
  wire_.method(number_, ok(method));
  return {};
}

}  // namespace waybill::amqp
