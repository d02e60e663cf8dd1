// A queue's definition and its consumers. queue_flow.cpp moves its messages.
#include "engine/queue.hpp"

#include "engine/dealer.hpp"
#include "engine/documents.hpp"
#include "engine/equivalence.hpp"
#include "engine/last_values.hpp"
#include "engine/session.hpp"
#include "engine/virtual_host.hpp"

namespace waybill::engine {

Queue::Queue(Context& context, VirtualHost& host, uint64_t id, const QueueDeclaration& declaration,
             const Belonging& belonging)
    : Destination(Kind::queue, host, declaration.name, declaration.durable && belonging.owner == 0),
      context_(context),
      index_(context.store.open_index(storage::IndexId{id * part_count}, is_stored(), *this)),
      wake_timer_(context.clock, [this] { activate(); }),
      lease_timer_(context.clock,
                   [this] {
                     // Parked messages wait for an operator, however long that takes.
                     count(Part::parked) > 0 ? renew_lease() : this->host().remove(*this, {});
                   }),
      belonging_(belonging),
      arguments_(declaration.arguments.bytes()),
      traced_{id, host.name(), name(), is_stored()},
      durable_(declaration.durable),
      auto_delete_(declaration.auto_delete) {
  if (declaration.arguments.find(bus_mark)) {
    service_ = std::make_unique<Service>(Turns(*index_), ParkedVersions(context.ledger, id));
  }
  if (context.settings.membership) {
    context.queues[id] = this;
  }
  apply_policies();
}

Bytes Queue::type() const {
  return Table(arguments_).text("x-queue-type") == "quorum" ? "quorum" : "classic";
}

void Queue::apply_policies() {
  policies_ =
      host().policies().select(name(), type() == "quorum" ? "quorum_queues" : "classic_queues");
  settings_ = QueueSettings::from(policies_.over(Table(arguments_), "x-").view());
  if (service_) {
    const std::string& named = service_->terms.retry_policy;
    settings_.retry_policy = named.empty() ? settings_.retry_policy.value_or("") : named;
    settings_.expires.reset();
  }
  if (settings_.last_value_key.empty() || service_) {  // the bus has versions for that
    last_values_.reset();
  } else if (!last_values_ || last_values_->header() != settings_.last_value_key) {
    last_values_ = std::make_unique<LastValues>(*this, settings_.last_value_key);
  }
  const Duration timeout = settings_.consumer_timeout.value_or(context_.settings.consumer_timeout);
  consumer_timeout_ = timeout > 0ms && !is_pipelined() ? timeout : Duration(max_ttl_ms);
  context_.has_deduplicating_queues |= settings_.deduplicate != Deduplicate::no;
  renew_lease();
  if (size() > 0) {
    activate();  // it may be over a new limit
  }
}

void Queue::count_messages() {
  meter.set(Count::ready, count_ready());
  meter.set(Count::unacknowledged, count_unacknowledged());
}

Queue::~Queue() {
  context_.queues.erase(id());
  for (const Departure& departure : departures_) {
    storage::QueueIndex& from = *context_.store.holds()[departure.hold].index;
    from.discard(from.take(departure.hold));
  }
}

bool Queue::close(Bytes user) {
  closed_ = true;
  context_.queues.erase(id());
  report.reset();
  Link<Owned>::unlink();
  lease_timer_.stop();
  while (!consumers_.empty()) {
    if (remote_) {
      context_.cluster->cancel(consumers_.front());
    }
    consumers_.front().session->queue_gone(consumers_.front());
  }
  dealer_.reset();
  for (Session& getter : getters_) {
    getter.client().resume();
  }
  empty_for_deletion(user);
  if (is_stored() && !causes().empty()) {
    context_.define(removal_of(causes_document(*this)));
  }
  return !departures_.empty();
}

QueueDeclaration Queue::declaration() const {
  return {name(), durable_, owner_key() != 0, auto_delete_, Table(arguments_)};
}

std::unexpected<Error> Queue::locked() const {
  return fail(Errc::resource_locked,
              "cannot obtain exclusive access to locked {}. It could be originally declared on "
              "another connection or the exclusive property value does not match that of the "
              "original declaration.",
              describe());
}

Result<> Queue::check_access(const Client* client) const {
  if (kept_ && client != nullptr) {
    return fail(Errc::resource_locked, "{} belongs to an MQTT session", describe());
  }
  if (service_ && client != nullptr && client->user().system != name()) {
    return fail(Errc::access_refused, "{} belongs to the bus, and only its own system reads it",
                describe());
  }
  const bool is_open = owner_key() == 0 || client == nullptr || owner_key() == client->key();
  return is_open ? Result<>() : locked();
}

Result<> Queue::check_equivalent(const QueueDeclaration& other, const Client* client) const {
  if (service_) {  // clients declare what they read from, each with arguments of its own
    return check_access(client);
  }
  if (owner_key() != (other.exclusive && client != nullptr ? client->key() : 0)) {
    return locked();
  }
  WAYBILL_TRY(check_same(*this, "durable", durable_, other.durable));
  WAYBILL_TRY(check_same(*this, "auto_delete", auto_delete_, other.auto_delete));
  return check_same_queue_arguments(*this, Table(arguments_), other.arguments);
}

Result<> Queue::check_deletion(bool if_unused, bool if_empty) const {
  if (service_) {
    return fail(Errc::access_refused, "{} belongs to the bus, and goes with its system or route",
                describe());
  }
  if (if_empty && count_all() > count_unacknowledged()) {
    return fail(Errc::precondition_failed, "{} not empty", describe());
  }
  if (if_unused && consumer_count() > 0) {
    return fail(Errc::precondition_failed, "{} in use", describe());
  }
  return {};
}

Result<Census> Queue::take_census(const Client& client) {
  renew_lease();
  return remote_ ? context_.cluster->census(client, *this) : Census{size(), consumer_count_};
}

void Queue::renew_lease() {
  if (settings_.expires && consumer_count_ == 0 && !remote_) {
    lease_timer_.start(*settings_.expires);
  } else {
    lease_timer_.stop();
  }
}

Result<> Queue::subscribe(Consumer& consumer) {
  if (remote_) {
    WAYBILL_TRY(context_.cluster->consume(consumer, *this));
    consumer.queue = this;
    consumers_.push_back(consumer);
    consumer_count_ += consumer.browses ? 0 : 1;
    return {};
  }
  const bool taken = sole_consumer_ != nullptr && sole_consumer_->exclusive;
  if (!consumer.browses && (taken || (consumer.exclusive &&
                                      (consumer_count_ > 0 || settings_.single_active_consumer)))) {
    return fail(Errc::access_refused, "{} in exclusive use", describe());
  }
  consumer.queue = this;
  consumers_.push_back(consumer);
  consumer_count_ += consumer.browses ? 0 : 1;
  if (consumer.searches() && !dealer_) {
    dealer_ = std::make_unique<Dealer>(*this);
  }
  if (sole_consumer_ == nullptr && may_be_sole(consumer)) {
    choose_sole_consumer();
  }
  renew_lease();
  note_credit(consumer);
  return {};
}

// Of those that may be it, the one with the highest priority that came first.
void Queue::choose_sole_consumer() {
  sole_consumer_ = nullptr;
  for (Consumer& consumer : consumers_) {
    if (!consumer.browses && may_be_sole(consumer) &&
        (sole_consumer_ == nullptr || consumer.priority > sole_consumer_->priority)) {
      sole_consumer_ = &consumer;
    }
  }
  for (Consumer& consumer : consumers_) {
    is_active(consumer) ? offer(consumer) : consumer.Link<Waiting>::unlink();
  }
  if (dealer_ && sole_consumer_ != nullptr) {
    dealer_->open_groups();
  }
}

void Queue::note_credit(Consumer& consumer) {
  if (remote_) {
    return context_.cluster->note_credit(consumer);
  }
  consumer.Link<Draining>::unlink();
  if (consumer.credit.drains) {
    draining_.push_back(consumer);
    activate();
  }
  offer(consumer);
}

void Queue::unsubscribe(Consumer& consumer) {
  consumer.Link<Subscribed>::unlink();
  consumer.Link<Waiting>::unlink();
  consumer.Link<Draining>::unlink();
  consumer_count_ -= consumer.browses ? 0 : 1;
  if (remote_) {
    return context_.cluster->cancel(consumer);
  }
  if (dealer_ && !dealer_->forget(consumer)) {
    dealer_.reset();
  }
  if (sole_consumer_ == &consumer) {
    choose_sole_consumer();
  }
  renew_lease();
  // Consumers that the broker itself sends away have not finished with the queue.
  if (consumer_count_ == 0 && auto_delete_ && !consumer.browses && !context_.stopping) {
    host().remove(*this, {});
  }
}

void Queue::offer(Consumer& consumer) {
  if (!consumer.is_waiting() && is_active(consumer)) {
    line_up(consumer);
    activate();
  }
}

void Queue::resume_when_ready(Session& session) {
  session.Link<Getting>::unlink();
  getters_.push_back(session);
}

}  // namespace waybill::engine
