// How messages enter a queue, and reach its consumers.
#include "engine/dealer.hpp"
#include "engine/last_values.hpp"
#include "engine/session.hpp"
#include "engine/virtual_host.hpp"

namespace waybill::engine {
namespace {

using storage::Entry;
using State = storage::QueueIndex::Content::State;

// Expiries closer together than this share a sweep.
constexpr Duration least_sweep_delay = 5ms;
// The time of day may jump, and timers do not follow it.
constexpr Duration most_sweep_delay = 1min;
constexpr ptrdiff_t most_idle_notes_at_an_edge = 2000;

}  // namespace

void Queue::address(storage::Store::Destination& destination, const Publication& publication,
                    Time now) const {
  destination = {index_.get(), storage::never, 0};
  if (publication.ttl() || settings_.message_ttl) [[unlikely]] {
    constexpr Duration longest(max_ttl_ms);
    destination.expires = now + std::min(publication.ttl().value_or(longest),
                                         settings_.message_ttl.value_or(longest));
  }
  if (service_) [[unlikely]] {
    address_in_service(destination, publication);
  } else if (settings_.max_priority > 0) [[unlikely]] {
    destination.priority = std::min(publication.properties().priority(), settings_.max_priority);
  } else if (publication.goes_ahead) [[unlikely]] {
    destination.priority = ahead_priority;
  }
}

// A limit counts only the messages that no consumer can take, so those are offered first.
bool Queue::refuses_when_full(size_t body_size) {
  if (is_full_for(body_size)) {
    expire();
    deliver();
  }
  return is_full_for(body_size);
}

void Queue::accept_with_limits(MessageId id, Time expires) {
  if (is_over_limit() || expires < context_.clock.now() + 1s) {
    deliver(service_ ? MessageId{} : id);  // an envelope's expiry is a time, and gives no grace
    trim();
  }
}

void Queue::run() {
  if (context_.events.pauses_queues) [[unlikely]] {
    return wake_timer_.start_within(1ms);
  }
  expire();
  if (has_latest_values()) {
    deliver();
  }
  trim();
  release_due();
  depart();
  if (!draining_.empty()) [[unlikely]] {
    end_drains();
  }
  while (!getters_.empty()) {
    Session& getter = getters_.front();
    getters_.pop_front();
    getter.client().resume();
  }
  sleep_until_due();
  if (service_ && !service_->versions.empty() && count_all() == 0) [[unlikely]] {
    // An adapter's are parked at its hub, whose replay may cross the news of a newer version.
    if (!context_.settings.is_edge ||
        std::ranges::distance(context_.ledger.under("")) > most_idle_notes_at_an_edge) {
      service_->versions.clear();
    }
  }
  if (closed_ && departures_.empty()) {
    empty_for_deletion({});  // some may have been parked
    host().forget(*this);
  }
}

bool Queue::catch_up_with_values() {
  return last_values_->catch_up();
}

void Queue::end_drains() {
  for (auto next = draining_.begin(); next != draining_.end();) {
    Consumer& consumer = *next++;
    const bool is_spent = consumer.credit.used >= consumer.credit.limit;
    const bool has_nothing = size() == 0 || (consumer.search && consumer.search->scan.has_ended());
    // A mirror's window is shut until its client's own engine knows of the consumer.
    const bool is_dry = consumer.browses
                            ? has_nothing && consumer.session->window() > 0
                            : has_nothing || !is_active(consumer) || is_standing_still();
    if (is_spent || is_dry) {
      consumer.Link<Draining>::unlink();
    }
    if (!is_spent && is_dry) {
      consumer.session->end_drain(consumer);
    }
  }
}

void Queue::sleep_until_due() {
  for (const Part part : {Part::waiting, Part::delayed}) {
    const storage::QueueIndex* index = find_index(part);
    if (index != nullptr && index->next_expiry() != storage::never && index->ready().count > 0) {
      const Duration delay = index->next_expiry() - context_.clock.now();
      wake_timer_.start_within(std::clamp(delay, least_sweep_delay, most_sweep_delay));
    }
  }
}

std::optional<Queue::Front> Queue::front(MessageId fresh) {
  if (withholds() || !has_latest_values()) [[unlikely]] {
    return std::nullopt;
  }
  while (const Entry* entry = index_->front()) {
    if (entry->expires() <= context_.clock.now() && entry->id != fresh) [[unlikely]] {
      if (!can_shed()) {
        break;
      }
      shed(index_->pop(), Reason::expired);
      continue;
    }
    const auto content = index_->read(*entry);
    if (content.state == State::ready) [[likely]] {
      const Readiness readiness = service_ ? take_turn(*entry, content.message) : Readiness::ready;
      if (readiness == Readiness::set_aside) [[unlikely]] {
        continue;
      }
      if (readiness == Readiness::stuck) [[unlikely]] {
        break;
      }
      return std::optional<Front>(std::in_place, *index_, *entry, content.message);
    }
    if (content.state == State::cold) {
      index_->fetch_front();
      break;
    }
    context_.events.record(event_of(EventKind::lost, *entry));
    discard(*index_, index_->pop());
  }
  return std::nullopt;
}

void Queue::line_up(Consumer& consumer) {
  auto place = waiting_.end();
  while (place != waiting_.begin() && std::prev(place)->priority < consumer.priority) {
    --place;
  }
  waiting_.insert(place, consumer);
}

void Queue::deliver(MessageId fresh) {
  // Consumers that refuse faster than the disk takes their refusals must wait for it, unless they
  // are needed to free it.
  if (departures_.size() >= 4 * slice && !context_.store.is_full()) [[unlikely]] {
    return;
  }
  if (dealer_) [[unlikely]] {
    return dealer_->deal(fresh);
  }
  Session* last = nullptr;
  for (size_t delivered = 0; !waiting_.empty() && size() > 0;) {
    Consumer& consumer = waiting_.front();
    if (!consumer.has_credit() || !consumer.session->has_room()) {
      waiting_.pop_front();
      consumer.session->set_aside(consumer);
      continue;
    }
    if (delivered++ == slice) {
      activate();
      break;
    }
    const auto next = front(fresh);
    if (!next) {
      break;
    }
    if (Message::size_of_annotations_in(next->message) > mark_size &&
        Dealer::is_grouped(*this, next->message)) [[unlikely]] {
      dealer_ = std::make_unique<Dealer>(*this);
      dealer_->deal(fresh);
      break;
    }
    last = consumer.session;
    last->deliver(consumer, *next);
    if (consumer_count_ > 1) {
      waiting_.pop_front();
      line_up(consumer);
    }
  }
  if (last != nullptr) {
    last->client().burst_ended();
  }
}

void Queue::expire() {
  const Time now = context_.clock.now();
  if (index_->next_expiry() > now || !can_shed()) {
    return;
  }
  for (const Entry& entry : index_->take_expired(now, slice)) {
    shed(entry, Reason::expired);
  }
  if (index_->next_expiry() <= now) {
    activate();
  }
}

void Queue::trim() {
  if (!is_over_limit() || settings_.overflow != Overflow::drop_head || !has_latest_values()) {
    return;
  }
  while (is_over_limit() && can_shed() && index_->front() != nullptr) {
    shed(index_->pop(), Reason::overflowed);
  }
}

}  // namespace waybill::engine
