// A session's consumers and deliveries. session_publishing.cpp has its publishes and transactions.
#include "engine/session.hpp"

#include "engine/stamps.hpp"
#include "engine/virtual_host.hpp"

namespace waybill::engine {

uint32_t count_earlier(const Queue::Front& front, const Message& message) {
  const int64_t retries =
      has_engine_annotations(message) ? message.annotations.integer(annotation::retries) : 0;
  return static_cast<uint32_t>(retries) + std::max<uint32_t>(front.deliveries, front.redelivered);
}

Session::Session(Client& client, Outlet& outlet)
    : client_(client),
      context_(client.context()),
      outlet_(outlet),
      deadline_timer_(context_.clock, [this] { time_out(); }) {
  client.adopt(*this);
}

Session::~Session() {
  attachment.reset();  // the homes of its remote queues do all of this for themselves
  transaction_.reset();
  requeue_all();
  for (const auto& [tag, consumer] : consumers_) {
    consumer->queue->unsubscribe(*consumer);
  }
}

Result<> Session::consume(Queue& queue, const Subscription& subscription) {
  if (consumers_.contains(subscription.tag)) {
    return fail(Errc::not_allowed, "attempt to reuse consumer tag '{}'", subscription.tag);
  }
  WAYBILL_TRY(check_consumer_arguments(subscription.arguments, queue.describe()));
  auto consumer = std::make_unique<Consumer>();
  consumer->session = this;
  consumer->tag = subscription.tag;
  consumer->arguments = subscription.arguments.bytes();
  consumer->priority = subscription.arguments.integer("x-priority");
  consumer->prefetch = subscription.prefetch;
  consumer->acknowledges = subscription.acknowledges;
  consumer->exclusive = subscription.exclusive;
  consumer->chooses = subscription.chooses;
  consumer->is_patient = subscription.is_patient;
  consumer->credit = subscription.credit;
  consumer->browses = subscription.arguments.flag(asking::browse);
  consumer->wants_to_be_sole = subscription.arguments.flag(asking::single_active);
  consumer->credit.drains |= consumer->browses && consumer->credit.limit == Credit::unlimited;
  auto selector = selector_in(subscription.arguments, context_.settings.envelope_prefix);
  WAYBILL_TRY(selector);
  consumer->selector = std::move(*selector);
  WAYBILL_TRY(queue.subscribe(*consumer));
  consumers_.emplace(subscription.tag, std::move(consumer));
  return {};
}

std::unique_ptr<Consumer> Session::detach(Consumer& consumer) {
  if (consumer.unacknowledged > 0) {
    for (Deliveries::Delivery& delivery : deliveries_.all()) {
      delivery.consumer = delivery.consumer == &consumer ? nullptr : delivery.consumer;
    }
  }
  const auto place = consumers_.find(consumer.tag);
  auto detached = std::move(place->second);
  consumers_.erase(place);
  return detached;
}

void Session::cancel(Bytes tag) {
  if (Consumer* consumer = find_in(consumers_, tag)) {
    const auto detached = detach(*consumer);
    detached->queue->unsubscribe(*detached);
  }
}

void Session::queue_gone(Consumer& consumer) {
  outlet_.cancelled(*detach(consumer));
}

void Session::cancel_forbidden_consumers() {
  for (const std::string& tag : keys_of(consumers_)) {
    Consumer& consumer = *consumers_.at(tag);
    const std::string& queue = consumer.queue->name();
    const bool needs_rights =
        !queue.starts_with(reply_queue) && !consumer.queue->is_kept() && !client_.user().is_bus;
    if (needs_rights && !client_.host().queue_to_read(queue, client_)) {
      lose(consumer);
    }
  }
}

void Session::lose(Consumer& consumer) {
  outlet_.cancelled(consumer);
  cancel(std::string(consumer.tag));
}

void Session::pass_on(Consumer* consumer, Delivery delivery, std::optional<storage::HoldId> slot,
                      uint64_t remaining) {
  delivery.tag = ++last_tag_;
  if (consumer != nullptr) {
    ++consumer->credit.used;
    outlet_.deliver(*consumer, delivery);
    meter.add(slot ? Count::deliver : Count::deliver_no_ack);
  } else {
    outlet_.deliver_got(delivery, remaining);
    meter.add(slot ? Count::get : Count::get_no_ack);
  }
  if (slot) {
    deliveries_.add(
        {delivery.tag, consumer, Duration::max(), *slot, false, Deliveries::State::open, true});
  }
  if (slot && consumer != nullptr) {
    ++consumer->unacknowledged;
  }
}

void Session::count(Count what, Meter* also) {
  meter.add(what);
  client_.host().meter.add(what);
  context_.meter.add(what);
  if (also != nullptr) {
    also->add(what);
  }
}

Delivery Session::next_delivery(const Queue& queue, const Queue::Front& front) {
  Delivery delivery;  // without braces, as in Queue::event_of()
  delivery.tag = ++last_tag_;
  delivery.redelivered = front.redelivered;
  delivery.message = Message::decode(front.message);
  delivery.id = front.id;
  if (context_.cluster != nullptr) [[unlikely]] {
    delivery.redelivered |= delivery.message.annotations.find(annotation::resent).has_value();
  }
  delivery.earlier = count_earlier(front, delivery.message);
  if (!is_the_bus && may_need_stamps(context_, queue, delivery.message)) [[unlikely]] {
    delivery.redelivered |= delivery.message.annotations.find(annotation::retries).has_value();
    stamp(context_, queue, delivery.message);
  }
  return delivery;
}

void Session::deliver(Consumer& consumer, const Queue::Front& front) {
  const Delivery delivery = next_delivery(*consumer.queue, front);
  consumer.last_tag = delivery.tag;
  if (!consumer.chooses) {
    ++consumer.credit.used;
    outlet_.deliver(consumer, delivery);
    hand_over(*consumer.queue, front, delivery, &consumer, consumer.acknowledges);
    return;
  }
  const Taken taken = outlet_.offer(consumer, delivery);
  if (taken == Taken::later) [[unlikely]] {
    prefetch_ = 0;
  } else if (taken == Taken::declined && consumer.queue->serves_bus()) [[unlikely]] {
    // The bus drops nothing for one consumer's sake, so it follows the stages.
    Failure failure = Failure::of(ErrorCode::too_large);
    failure.group = failure.code + " The message is larger than its recipient takes";
    consumer.queue->give_back(consumer.queue->index().pop(), Outcome::reject, client_.user_name(),
                              {}, std::make_shared<const Failure>(std::move(failure)));
  } else if (taken == Taken::declined) [[unlikely]] {
    consumer.queue->decline_front();
  } else {
    hand_over(*consumer.queue, front, delivery, &consumer, taken == Taken::unsettled);
  }
}

void Session::show(Consumer& consumer, const Queue::Front& front) {
  const Delivery delivery = next_delivery(*consumer.queue, front);
  consumer.last_tag = delivery.tag;
  ++consumer.credit.used;
  outlet_.deliver(consumer, delivery);
  if (consumer.acknowledges) {
    deliveries_.add({.tag = delivery.tag,
                     .consumer = &consumer,
                     .deadline = Duration::max(),
                     .hold = {},
                     .prefetched = true,
                     .is_shown = true});
    ++consumer.unacknowledged;
    ++prefetched_;
  }
}

void Session::set_credit(Consumer& consumer, uint32_t count, bool drains) {
  Credit& credit = consumer.credit;
  credit = {credit.used, credit.used + count, credit.grant + 1, drains};
  consumer.queue->note_credit(consumer);
}

void Session::end_drain(Consumer& consumer) {
  const bool ends = consumer.credit.limit == Credit::unlimited;
  consumer.credit.limit = consumer.credit.used;
  consumer.credit.drains = false;
  outlet_.ran_dry(consumer);
  if (ends) {
    cancel(std::string(consumer.tag));
  }
}

Result<Session::Got> Session::get(Queue& queue, bool acknowledges) {
  if (acknowledges && deliveries_.size() >= max_unacknowledged) {
    return fail(Errc::precondition_failed, "{} deliveries on this channel are unacknowledged",
                max_unacknowledged);
  }
  if (queue.is_remote()) {
    const auto got = context_.cluster->get(*this, queue, acknowledges);
    return !got && got.error().code == Errc::pending ? Got::not_yet : got;
  }
  if (queue.is_pipelined()) {
    return fail(Errc::resource_locked, "the adapter of {} is connected, and takes its messages",
                queue.describe());
  }
  queue.renew_lease();
  const auto front = queue.front();
  if (!front && (queue.size() == 0 || queue.is_standing_still())) {
    return Got::nothing;
  }
  if (!front) {
    queue.resume_when_ready(*this);
    return Got::not_yet;
  }
  const Delivery delivery = next_delivery(queue, *front);
  outlet_.deliver_got(delivery, queue.size() - 1);
  hand_over(queue, *front, delivery, nullptr, acknowledges);
  return Got::message;
}

void Session::hand_over(Queue& queue, const Queue::Front& front, const Delivery& delivery,
                        Consumer* consumer, bool acknowledges) {
  storage::QueueIndex& index = queue.index();
  storage::Entry entry = front.lane ? index.extract(*front.lane, front.id).value() : index.pop();
  Event event = queue.event_of(EventKind::left, entry, client_.user_name());
  event.message = &delivery.message;
  // Under an installation's own prefix, the trace would not find the envelope in what leaves.
  std::unique_ptr<Message> stored;
  if (queue.serves_bus() && context_.events.wants_contents) [[unlikely]] {
    stored = std::make_unique<Message>(Message::decode(front.message));
    event.message = stored.get();
  }
  if (consumer != nullptr) {
    count(acknowledges ? Count::deliver : Count::deliver_no_ack, &queue.meter);
  } else {
    count(acknowledges ? Count::get : Count::get_no_ack, &queue.meter);
  }
  if (delivery.redelivered) {
    count(Count::redeliver, &queue.meter);
  }
  if (!acknowledges) {
    event.settled = true;
    context_.events.record(event);
    settled_durably_ |= storage::in_journal(entry.position);
    queue.discard(index, entry);
    return;
  }
  entry.count_delivery();
  if (consumer != nullptr && consumer->chooses && !queue.serves_bus()) {
    entry.expires_ms = storage::never_ms;
  }
  const storage::HoldId hold = index.hold(entry);
  event.hold = std::to_underlying(hold);
  context_.events.record(event);
  const bool is_patient = is_the_bus || (consumer != nullptr && consumer->is_patient);
  const Duration timeout = is_patient && !queue.settings().consumer_timeout
                               ? Duration(max_ttl_ms)
                               : queue.consumer_timeout();
  const Duration deadline = context_.clock.uptime() + timeout;
  deliveries_.add({delivery.tag, consumer, deadline, hold, consumer != nullptr});
  if (deadline < next_deadline_) [[unlikely]] {
    next_deadline_ = deadline;
    deadline_timer_.start(timeout);
  }
  if (consumer != nullptr) {
    ++consumer->unacknowledged;
    ++prefetched_;
  }
}

void Session::set_aside(Consumer& consumer) {
  if (consumer.has_credit()) {
    set_aside_.push_back(consumer);
  }
}

// Whoever has waited longest goes first, or one queue could keep a shared limit to itself.
void Session::offer_consumers() {
  if (set_aside_.empty() || !has_room()) {
    return;
  }
  set_aside_.sort(
      [](const Consumer& one, const Consumer& other) { return one.last_tag < other.last_tag; });
  while (!set_aside_.empty()) {
    Consumer& consumer = set_aside_.front();
    set_aside_.pop_front();
    consumer.queue->offer(consumer);
  }
}

void Session::set_window(uint32_t count) {
  prefetch_ = count;
  if (attachment) [[unlikely]] {
    context_.cluster->note_window(*this);
  }
  offer_consumers();
}

Result<> Session::settle(uint64_t tag, bool and_earlier, Outcome outcome) {
  const bool all = and_earlier && tag == 0;
  Deliveries::Delivery* named = all ? nullptr : deliveries_.find(tag);
  if (!all && (named == nullptr || named->state != Deliveries::State::open)) [[unlikely]] {
    return fail(Errc::precondition_failed, "unknown delivery tag {}", tag);
  }
  if (and_earlier) {
    const uint64_t last = all ? last_tag_ : tag;
    const auto range = deliveries_.between(std::exchange(decided_up_to_, last), last);
    if (outcome == Outcome::requeue && !context_.retry_policies.empty()) [[unlikely]] {
      for (Deliveries::Delivery& delivery : range) {
        if (is_retried(delivery)) {
          decide(delivery, outcome);
        }
      }
    }
    // Newest first is the cheap order for putting messages back, and oldest first for the rest.
    const bool goes_back = outcome == Outcome::requeue || is_blameless(outcome);
    for (size_t number = 0; number < range.size(); ++number) {
      decide(range[goes_back ? range.size() - 1 - number : number], outcome);
    }
  } else {
    decide(*named, outcome);
  }
  deliveries_.tidy();
  offer_consumers();
  if (outcome >= Outcome::reject) [[unlikely]] {
    context_.run_queues();  // so that the client's next confirm covers the dead letter too
  }
  return {};
}

Result<> Session::settle_as_failed(uint64_t tag, Failure failure) {
  if (!is_unsettled(tag)) {
    return fail(Errc::precondition_failed, "unknown delivery tag {}", tag);
  }
  settled_durably_ |= finish(*deliveries_.find(tag), Outcome::reject,
                             std::make_shared<const Failure>(std::move(failure)));
  deliveries_.tidy();
  offer_consumers();
  return {};
}

bool Session::is_unsettled(uint64_t tag) {
  const Deliveries::Delivery* delivery = deliveries_.find(tag);
  return delivery != nullptr && delivery->state == Deliveries::State::open;
}

std::vector<uint64_t> Session::unsettled_tags(uint64_t after, uint64_t last) {
  std::vector<uint64_t> tags;
  for (const Deliveries::Delivery& delivery : deliveries_.between(after, last)) {
    if (delivery.state == Deliveries::State::open) {
      tags.push_back(delivery.tag);
    }
  }
  return tags;
}

void Session::requeue_all() {
  const auto all = deliveries_.all();
  for (size_t number = all.size(); number-- > 0;) {
    const Deliveries::State state = all[number].state;
    if (state == Deliveries::State::open ||
        (state == Deliveries::State::in_transaction && !transaction_)) {
      finish(all[number], Outcome::release);
    }
  }
  deliveries_.tidy();
  offer_consumers();
}

bool Session::is_retried(const Deliveries::Delivery& delivery) const {
  if (delivery.is_remote) {
    return delivery.state == Deliveries::State::open && delivery.consumer != nullptr &&
           delivery.consumer->queue->settings().retry_policy;
  }
  const storage::QueueIndex* index = delivery.state == Deliveries::State::open && !delivery.is_shown
                                         ? context_.store.holds()[delivery.hold].index
                                         : nullptr;
  return index != nullptr && Queue::of(*index).settings().retry_policy;
}

void Session::time_out() {
  const Duration now = context_.clock.uptime();
  std::optional<Duration> limit;
  next_deadline_ = Duration::max();
  for (Deliveries::Delivery& delivery : deliveries_.all()) {
    if (delivery.state == Deliveries::State::settled || delivery.is_remote || delivery.is_shown) {
      continue;
    }
    const storage::QueueIndex* index = context_.store.holds()[delivery.hold].index;
    // Only the oldest is blamed: the others may have been waiting behind it.
    if (!limit && delivery.deadline <= now && delivery.state == Deliveries::State::open &&
        index != nullptr) {
      limit = Queue::of(*index).consumer_timeout();
      // One that chooses has promised its client this very message again.
      const bool is_owed = delivery.consumer != nullptr && delivery.consumer->chooses;
      finish(delivery, is_owed ? Outcome::release : Outcome::time_out);
    } else if (index != nullptr) {
      // One that is settled in a transaction is open again after a rollback.
      next_deadline_ =
          std::min(next_deadline_, delivery.deadline > now ? delivery.deadline : now + 1s);
    }
  }
  deliveries_.tidy();
  if (next_deadline_ != Duration::max()) {
    deadline_timer_.start(next_deadline_ - now);
  }
  if (limit) {
    client_.connection().time_out(
        *this, {Errc::precondition_failed,
                fmt::format("delivery acknowledgement on channel {} timed out. Timeout value used: "
                            "{} ms. The queue's consumer-timeout sets it",
                            details().number, limit->count())});
  }
}

void Session::decide(Deliveries::Delivery& delivery, Outcome outcome) {
  if (delivery.state != Deliveries::State::open) {
    return;
  }
  if (transaction_) [[unlikely]] {
    delivery.state = Deliveries::State::in_transaction;
    transaction_->settlements.push_back({delivery.tag, outcome});
  } else {
    settled_durably_ |= finish(delivery, outcome);
  }
}

// Returns whether the journal has to hear of it.
bool Session::finish(Deliveries::Delivery& delivery, Outcome outcome,
                     std::shared_ptr<const Failure> failure) {
  deliveries_.mark_settled(delivery);
  if (delivery.is_remote) [[unlikely]] {
    if (delivery.consumer != nullptr) {
      --delivery.consumer->unacknowledged;
    }
    if (outcome == Outcome::acknowledge) {
      meter.add(Count::ack);
    }
    context_.cluster->settle(*this, delivery.hold, outcome);
    return true;
  }
  prefetched_ -= delivery.prefetched ? 1 : 0;
  if (Consumer* consumer = delivery.consumer) {
    --consumer->unacknowledged;
    if (!consumer->is_waiting()) {
      consumer->queue->offer(*consumer);
    }
  }
  if (delivery.is_shown) [[unlikely]] {
    return false;
  }
  storage::Holds& holds = context_.store.holds();
  storage::QueueIndex* index = holds[delivery.hold].index;
  if (index == nullptr) [[unlikely]] {  // its queue has been deleted
    holds.take(delivery.hold);
    return false;
  }
  Queue& queue = Queue::of(*index);
  const storage::Entry entry = index->take(delivery.hold);
  if (outcome > Outcome::pass_on) [[unlikely]] {
    return queue.give_back(entry, outcome, client_.user_name(), delivery.hold,
                           std::move(failure)) &&
           storage::in_journal(entry.position);
  }
  count(Count::ack, &queue.meter);
  if (outcome == Outcome::acknowledge) [[likely]] {
    Event event = queue.event_of(EventKind::acknowledged, entry, client_.user_name());
    event.hold = std::to_underlying(delivery.hold);
    context_.events.record(event);
  } else if (queue.is_pipelined()) {
    queue.note_passed_on(entry);
  }
  queue.discard(*index, entry);
  return storage::in_journal(entry.position);
}

}  // namespace waybill::engine
