#include "protocols/jms/sender.hpp"

#include "protocols/jms/transaction.hpp"

namespace waybill::jms {
namespace {

// They must fit into one frame of an AMQP 0-9-1 consumer's.
constexpr size_t max_properties_size = 96 * kib;

// The bus's exchange has no rival for its name among a JMS client's destinations.
const Destination& or_the_bus(const engine::VirtualHost& host, const Destination& to) {
  static const Destination bus{.kind = Destination::Kind::exchange,
                               .exchange = std::string(engine::bus_exchange)};
  const bool may_be = to.key == engine::bus_exchange && to.kind != Destination::Kind::exchange;
  const engine::Exchange* exchange = may_be ? host.find_exchange(engine::bus_exchange) : nullptr;
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): no caller passes a temporary
  return exchange != nullptr && exchange->is_bus() ? bus : to;
}

}  // namespace

Result<Step> publish(Wire& wire, engine::Session& session, engine::Publication& publication,
                     Bytes spelled_destination, bool* is_routed) {
  auto published = session.publish(publication, false);
  WAYBILL_TRY(published);
  if (published->refused) [[unlikely]] {
    const engine::Exchange* exchange =
        wire.client().host().find_exchange(publication.message().exchange);
    const bool is_on_bus = exchange != nullptr && exchange->is_bus();
    return fail(ErrorCode::queue_full, "{}the message to '{}' was refused by a full queue",
                is_on_bus ? name_of(ErrorCode::queue_full) + ": " : "", spelled_destination);
  }
  if (is_routed != nullptr) {
    *is_routed = published->routed;
  }
  wire.owe_sync(published->journaled);
  return published->waits ? Step::wait : Step::done;
}

Result<> Sender::prepare(const Destination& named) {
  engine::Client& client = wire_.client();
  const Destination& to = or_the_bus(client.host(), named);
  WAYBILL_TRY(client.check(engine::Right::write, engine::Destination::Kind::exchange, to.exchange));
  if (to.is_queue()) {
    WAYBILL_TRY(find_or_declare(wire_, to));
    return {};
  }
  auto exchange = client.host().exchange(to.exchange);
  WAYBILL_TRY(exchange);
  return to.kind == Destination::Kind::topic
             ? client.user().check_key(engine::Right::write, **exchange, to.key)
             : Result<>();
}

Result<Step> Sender::send(std::span<const Destination> to, const Content& content,
                          Transaction* transaction) {
  Result<Step> step = Step::done;
  while (progress_ < to.size() && step == Step::done) {
    step = send_one(or_the_bus(wire_.client().host(), to[progress_]), content, transaction);
    progress_ += step == Step::done ? 1 : 0;
  }
  if (step ? *step == Step::wait : step.error().code == Errc::pending) [[unlikely]] {
    return step;
  }
  progress_ = 0;
  if (!step && transaction != nullptr) {
    transaction->spoil(step.error());
  }
  return step;
}

Result<Step> Sender::send_one(const Destination& to, const Content& content,
                              Transaction* transaction) {
  engine::Context& context = wire_.context();
  if (to.is_queue() && wire_.client().host().find_queue(to.key) == nullptr) [[unlikely]] {
    WAYBILL_TRY(prepare(to));
  }
  auto message = packer_.pack(content, to, context.clock.now());
  WAYBILL_TRY(message);
  if (message->body.size() > context.settings.max_message_size) [[unlikely]] {
    return fail(Errc::precondition_failed, "message size {} is larger than configured max size {}",
                message->body.size(), context.settings.max_message_size);
  }
  if (message->properties.size() > max_properties_size) [[unlikely]] {
    return fail(Errc::precondition_failed, "a message's properties take more than {} KiB",
                max_properties_size / kib);
  }
  const Bytes spelled = to.key.empty() ? to.exchange : to.key;
  if (transaction != nullptr) {
    WAYBILL_TRY(publication_.take(*message));
    auto step = publish(wire_, transaction->session(), publication_, spelled, &was_routed_);
    WAYBILL_TRY(transaction->count());
    return step;
  }
  if (!wire_.admit(message->encoded_size())) {
    return Step::wait;
  }
  if (!channel_) [[unlikely]] {
    WAYBILL_TRY(wire_.check_room_for_channel());
    channel_ = std::make_unique<Channel>(wire_);
  }
  WAYBILL_TRY(publication_.take(*message));
  return publish(wire_, channel_->session(), publication_, spelled, &was_routed_);
}

}  // namespace waybill::jms
