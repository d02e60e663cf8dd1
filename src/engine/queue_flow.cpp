// How messages enter and leave a queue.
#include "engine/queue.hpp"
#include "engine/session.hpp"
#include "engine/virtual_host.hpp"

namespace waybill::engine {
namespace {

using storage::Entry;
using State = storage::QueueIndex::Content::State;

// The most messages that one call moves, before other queues and the network get their turn.
constexpr size_t slice = 2048;
// Expiries closer together than this share a sweep.
constexpr Duration least_sweep_delay = 5ms;
// The time of day may jump, and timers do not follow it.
constexpr Duration most_sweep_delay = 1min;

}  // namespace

void Queue::address(storage::Store::Destination& destination, const Publication& publication,
                    Time now) const {
  destination = {index_.get(), storage::never, 0};
  if (publication.ttl() || settings_.message_ttl) [[unlikely]] {
    constexpr Duration longest(max_ttl_ms);
    destination.expires = now + std::min(publication.ttl().value_or(longest),
                                         settings_.message_ttl.value_or(longest));
  }
  if (settings_.max_priority > 0) [[unlikely]] {
    destination.priority = std::min(publication.properties().priority(), settings_.max_priority);
  }
}

// A limit counts only the messages that no consumer can take, so those are offered first.
bool Queue::refuses_when_full(size_t body_size) {
  const auto is_full = [&] {
    return size() >= settings_.max_length ||
           index_->ready().body_bytes + body_size > settings_.max_bytes;
  };
  if (is_full()) {
    expire();
    deliver();
  }
  return is_full();
}

void Queue::accept_with_limits(MessageId id, Time expires) {
  if (is_over_limit() || expires < context_.clock.now() + 1s) {
    deliver(id);
    trim();
  }
}

void Queue::run() {
  expire();
  deliver();
  trim();
  depart();
  while (!getters_.empty()) {
    Session& getter = getters_.front();
    getters_.pop_front();
    getter.client().resume();
  }
  if (index_->next_expiry() != storage::never && size() > 0) {
    const Duration delay = index_->next_expiry() - context_.clock.now();
    wake_timer_.start_within(std::clamp(delay, least_sweep_delay, most_sweep_delay));
  }
  if (closed_ && departures_.empty()) {
    host().forget(*this);
  }
}

std::optional<Queue::Front> Queue::front(MessageId fresh) {
  while (const Entry* entry = index_->front()) {
    if (entry->expires() <= context_.clock.now() && entry->id != fresh) [[unlikely]] {
      if (!can_shed()) {
        break;
      }
      shed(index_->pop(), DeathReason::expired);
      continue;
    }
    const auto content = index_->read(*entry);
    if (content.state == State::ready) [[likely]] {
      return Front{entry->id, content.message, index_->was_delivered(*entry)};
    }
    if (content.state == State::cold) {
      index_->fetch_front();
      break;
    }
    lose(index_->pop());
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

void Queue::requeue(const Entry& entry) {
  index_->put_back(entry);
  activate();
}

void Queue::lose(const Entry& entry) {
  context_.events.record({.kind = EventKind::lost, .id = entry.id, .queue = name()});
  index_->discard(entry);
}

bool Queue::can_shed() const {
  return departures_.size() < slice;
}

void Queue::shed(const Entry& entry, DeathReason reason, Bytes user) {
  context_.events.record(
      {.kind = event_for(reason), .id = entry.id, .queue = name(), .user = user});
  if (settings_.dead_letter_exchange) {
    departures_.push_back({index_->hold(entry), reason});
    activate();
  } else {
    index_->discard(entry);
  }
}

void Queue::expire() {
  const Time now = context_.clock.now();
  if (index_->next_expiry() > now || !can_shed()) {
    return;
  }
  for (const Entry& entry : index_->take_expired(now, slice)) {
    shed(entry, DeathReason::expired);
  }
  if (index_->next_expiry() <= now) {
    activate();
  }
}

void Queue::trim() {
  if (!is_over_limit() || settings_.overflow != Overflow::drop_head) {
    return;
  }
  while (is_over_limit() && can_shed() && index_->front() != nullptr) {
    shed(index_->pop(), DeathReason::maxlen);
  }
}

void Queue::depart() {
  storage::Holds& holds = context_.store.holds();
  for (size_t departed = 0; !departures_.empty(); ++departed) {
    const auto [hold, reason] = departures_.front();
    const Entry entry = holds[hold].entry;
    if (departed == slice) {
      break;
    }
    if (!context_.store.admit_move(entry.size)) {
      wake_timer_.start_within(least_sweep_delay);
      return;
    }
    const auto content = index_->read(entry);
    if (content.state == State::cold) {
      std::vector<Entry> next;
      for (size_t number = 0; number < std::min(departures_.size(), slice); ++number) {
        next.push_back(holds[departures_[number].hold].entry);
      }
      index_->fetch(next);
      return;
    }
    departures_.pop_front();
    activate();  // there may be room to shed more
    if (content.state == State::damaged) {
      lose(index_->take(hold));
      continue;
    }
    const storage::Journal::Group together(context_.store.journal());
    if (settings_.dead_letter_exchange) {  // a policy may have gone since
      dead_letter(context_, *this, entry.id, Message::decode(content.message), reason);
    }
    index_->discard(index_->take(hold));
  }
}

}  // namespace waybill::engine
