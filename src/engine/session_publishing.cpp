// What a session publishes, at once or in a transaction.
#include "engine/placement.hpp"
#include "engine/session.hpp"
#include "engine/virtual_host.hpp"

namespace waybill::engine {
namespace {

// Deliveries wait for the end of a burst of publishes, but not for one so large that its entries
// would have to be paged out.
constexpr size_t most_enqueued_before_run = 65536;

std::unexpected<Error> not_transactional() {
  return fail(Errc::precondition_failed, "channel is not transactional");
}

}  // namespace

Result<> Session::route(const Publication& publication) {
  const Message& message = publication.message();
  if (route_.topology_version == context_.topology_version && route_.key == message.routing_key &&
      route_.exchange == message.exchange && !publication.has_more_keys()) [[likely]] {
    return {};
  }
  WAYBILL_TRY(client_.check(Right::write, Destination::Kind::exchange, message.exchange));
  auto exchange = client_.host().exchange(message.exchange);
  WAYBILL_TRY(exchange);
  if ((*exchange)->is_internal()) {
    return fail(Errc::access_refused, "cannot publish to internal {}", (*exchange)->describe());
  }
  if ((*exchange)->is_topic()) {
    // Keys in CC and BCC too, or they would be a way round.
    Result<> allowed;
    publication.for_each_key([&](Bytes key) {
      allowed = allowed ? client_.user().check_key(Right::write, **exchange, key) : allowed;
    });
    WAYBILL_TRY(allowed);
  }
  route_.through = *exchange;
  route_.targets.clear();
  const bool by_key = client_.host().route(**exchange, publication, route_.targets);
  route_.topology_version = by_key ? context_.topology_version : 0;
  route_.exchange = message.exchange;
  route_.key = message.routing_key;
  return {};
}

Result<Session::Published> Session::publish(const Publication& publication, bool mandatory) {
  WAYBILL_TRY(route(publication));
  const Properties& properties = publication.properties();
  if (properties.has(Property::user_id) &&
      properties.get(Property::user_id) != client_.user_name() &&
      !client_.user().has_tag("impersonator")) {
    return fail(Errc::precondition_failed,
                "user_id property set to '{}' but authenticated user was '{}'",
                properties.get(Property::user_id), client_.user_name());
  }
  count(Count::publish, &route_.through->meter);
  if (route_.targets.empty()) [[unlikely]] {
    count(mandatory ? Count::return_unroutable : Count::drop_unroutable, nullptr);
  } else {
    route_.through->meter.add(Count::publish_out);
  }
  if (transaction_) [[unlikely]] {
    WAYBILL_TRY(keep_for_commit(publication, mandatory));
    return Published();
  }
  const Published published = place_routed(publication, route_.targets, mandatory);
  if (context_.enqueued_since_run > most_enqueued_before_run) [[unlikely]] {
    context_.run_queues();
  }
  return published;
}

Session::Published Session::place_routed(const Publication& publication, const Targets& targets,
                                         bool mandatory) {
  const Placement placement = place(context_, publication, targets,
                                    {.kind = EventKind::arrived, .user = client_.user_name()});
  if (mandatory && targets.empty()) [[unlikely]] {
    outlet_.return_unroutable(publication.message());
  }
  if (placement.lagging != nullptr) [[unlikely]] {
    client_.note_lag(*placement.lagging);
  }
  return {!targets.empty(), placement.refused, placement.journaled};
}

void Session::start_transactions() {
  if (!transaction_) {
    transaction_ = std::make_unique<Transaction>();
  }
}

Result<> Session::keep_for_commit(const Publication& publication, bool mandatory) {
  Transaction::Publish publish{
      std::string(publication.message().encoded_size(), '\0'), {}, mandatory};
  publication.message().encode(publish.message.data());
  transaction_->bytes += sizeof publish + publish.message.size();
  for (const Queue* queue : route_.targets) {
    publish.queues.push_back(queue->name());
    transaction_->bytes += sizeof(std::string) + queue->name().size();
  }
  if (transaction_->bytes > context_.settings.max_transaction_size) {
    return fail(Errc::precondition_failed, "transaction is larger than configured max size {}",
                context_.settings.max_transaction_size);
  }
  transaction_->publishes.push_back(std::move(publish));
  return {};
}

Result<bool> Session::commit() {
  if (!transaction_) {
    return not_transactional();
  }
  const Transaction committed = std::exchange(*transaction_, {});
  bool journaled = false;
  bool refused = false;
  {
    const storage::Journal::Group together(context_.store.journal());
    Publication publication;
    for (const Transaction::Publish& publish : committed.publishes) {
      ensure(publication.take(Message::decode(publish.message)).has_value());
      Targets targets;
      for (const std::string& name : publish.queues) {
        if (Queue* queue = client_.host().find_queue(name)) {
          targets.push_back(queue);
        }
      }
      const Published published = place_routed(publication, targets, publish.mandatory);
      journaled |= published.journaled;
      refused |= published.refused;
    }
    for (const auto& [tag, outcome] : committed.settlements) {
      journaled |= finish(*deliveries_.find(tag), outcome);
    }
  }
  deliveries_.tidy();
  offer_consumers();
  context_.run_queues();  // so that the same sync covers the dead letters of its rejections
  if (refused) {
    return fail(Errc::precondition_failed, "partial tx completion");
  }
  return journaled;
}

Result<> Session::rollback() {
  if (!transaction_) {
    return not_transactional();
  }
  for (const auto& settlement : std::exchange(*transaction_, {}).settlements) {
    deliveries_.find(settlement.tag)->state = Deliveries::State::open;
  }
  decided_up_to_ = 0;
  return {};
}

}  // namespace waybill::engine
