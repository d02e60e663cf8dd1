// How messages leave a queue's order other than to a consumer: to a retry, a dead-letter exchange
// or the parked ones, or back from a delay. Each is held until it has been read and stored again.
#include "engine/placement.hpp"
#include "engine/screening.hpp"
#include "engine/virtual_host.hpp"

namespace waybill::engine {
namespace {

using storage::Entry;
using State = storage::QueueIndex::Content::State;
using Keeps = Successor::Keeps;

constexpr Duration disk_patience = 5ms;
constexpr Bytes outdated = "a newer version of its object has come since it was parked";

}  // namespace

bool Queue::give_back(const Entry& entry, Outcome outcome, Bytes user, storage::HoldId hold,
                      std::shared_ptr<const Failure> failure) {
  const bool retries = !is_blameless(outcome) && settings_.retry_policy && !closed_;
  const bool leaves = retries || outcome == Outcome::reject || outcome == Outcome::give_up;
  Event event = event_of(leaves ? EventKind::rejected : EventKind::requeued, entry, user);
  event.hold = std::to_underlying(hold);
  if (outcome == Outcome::time_out) {
    event.kind = EventKind::timed_out;
    context_.events.record(event);
    event.kind = EventKind::requeued;
  }
  if (outcome != Outcome::time_out || !leaves) {
    context_.events.record(event);
  }
  if (!leaves) {
    Entry returned = entry;
    returned.deliveries -= outcome == Outcome::unseen ? 1 : 0;
    index_->put_back(returned);
    activate();
  } else if (retries) {
    const Errand errand = outcome == Outcome::time_out ? Errand::retry_overdue : Errand::retry;
    departures_.push_back({index_->hold(entry), errand, Reason::rejected, std::move(failure)});
    activate();
  } else if (outcome == Outcome::give_up && !settings_.dead_letter_exchange && !closed_) {
    departures_.push_back({index_->hold(entry), Errand::rescue, Reason::rejected});
    activate();
  } else {
    shed(entry, Reason::rejected);
  }
  return leaves;
}

void Queue::shed(const Entry& entry, Reason reason) {
  Event event = event_of(EventKind::shed, entry);
  event.reason = reason;
  if (settings_.dead_letter_exchange || needs_contents()) {
    if (reason != Reason::rejected) {
      context_.events.record(event);
    }
    departures_.push_back({index_->hold(entry), Errand::leave, reason});
    activate();
  } else {
    event.kind = EventKind::discarded;
    context_.events.record(event);
    index_->discard(entry);
  }
}

void Queue::drop_superseded(const Entry& entry) {
  if (context_.events.wants_contents) {
    departures_.push_back({index_->hold(entry), Errand::drop, Reason::none});
    activate();
  } else {
    context_.events.record(event_of(EventKind::discarded, entry));
    index_->discard(entry);
  }
}

void Queue::release_due() {
  storage::QueueIndex* delayed = find_index(Part::delayed);
  const Time now = context_.clock.now();
  if (delayed == nullptr || delayed->next_expiry() > now || !can_shed() || is_surveying()) {
    return;
  }
  std::vector<Entry> due = delayed->take_expired(now, slice);
  std::ranges::sort(due, {}, [](const Entry& one) { return std::pair(one.expires(), one.id); });
  for (const Entry& entry : due) {
    departures_.push_back({delayed->hold(entry), Errand::come_due, Reason::none});
  }
  if (delayed->next_expiry() <= now) {
    activate();
  }
}

// Before a purge: what was only on its way to the line, or held aside, goes with the rest.
void Queue::recall_due() {
  const auto kept = std::ranges::remove_if(departures_, [&](const Departure& departure) {
    const bool is_due = departure.errand == Errand::come_due;
    if (is_due) {
      storage::QueueIndex& delayed = index(Part::delayed);
      delayed.put_back(delayed.take(departure.hold));
    }
    return is_due;
  });
  departures_.erase(kept.begin(), kept.end());
  if (service_) {
    service_->turns.recall();
  }
}

void Queue::depart() {
  storage::Holds& holds = context_.store.holds();
  for (size_t departed = 0; !departures_.empty() && departed < slice; ++departed) {
    const Departure departure = departures_.front();
    const auto [entry, from] = holds[departure.hold];
    const bool is_stored_again =
        departure.errand != Errand::drop &&
        (departure.errand != Errand::leave || settings_.dead_letter_exchange || service_);
    if (is_stored_again && !context_.store.admit_move(entry.size)) {
      wake_timer_.start_within(disk_patience);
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
    const storage::Journal::Group together(context_.store.journal());
    if (content.state == State::damaged) {
      context_.events.record(event_of(EventKind::lost, entry));
    } else {
      send_on(departure, entry, Message::decode(content.message));
    }
    discard(*from, from->take(departure.hold));
  }
}

void Queue::send_on(const Departure& departure, const Entry& entry, const Message& message) {
  const Errand errand = departure.errand;
  if (errand == Errand::come_due) {
    put_in_line(context_, *this, Successor(message, entry.id, Keeps::everything).message(),
                event_of(EventKind::came_due, entry));
  } else if (errand == Errand::outdated && context_.settings.is_edge) {
    context_.bus->failed(*this, message,
                         Failure::of(ErrorCode::stale_version, std::string(outdated)));
  } else if (errand == Errand::outdated) {
    Successor parked(message, entry.id, Keeps::attempts);
    park(context_, *this, parked, outdated, event_of(EventKind::parked, entry));
  } else if (errand == Errand::drop) {
    Event event = event_of(EventKind::discarded, entry);
    event.message = &message;
    context_.events.record(event);
  } else if (errand == Errand::leave || errand == Errand::rescue || closed_) {
    leave_for_good(departure, entry, message, {});
  } else {
    retry_or_leave(departure, entry, message);
  }
}

void Queue::retry_or_leave(const Departure& departure, const Entry& entry, const Message& message) {
  const Failure* failure = departure.failure.get();
  std::string why =
      departure.errand == Errand::retry ? "rejected by a consumer" : "held too long by a consumer";
  if (failure != nullptr) {
    why = failure->group + (failure->words.empty() ? "" : ": ") + failure->words;
  }
  // If the queue has lost its policy since the failure, it has one more try rather than none.
  std::optional<Duration> delay = 0ms;
  if (settings_.retry_policy) {
    const RetryPolicy* policy = retry_policy();
    const int64_t retries = message.annotations.integer(annotation::retries);
    delay = policy != nullptr ? policy->delay_after(retries) : std::nullopt;
  }
  if (delay && (failure == nullptr || !failure->is_final)) {
    schedule_retry(entry, message, *delay, why);
  } else {
    leave_for_good(departure, entry, message, why);
  }
}

// With no dead-letter exchange, one that has a `why` is parked under it.
void Queue::leave_for_good(const Departure& departure, const Entry& entry, const Message& message,
                           Bytes why) {
  if (has_filtered_) {
    allow_resend(context_, message, entry.id);
  }
  Event event = event_of(EventKind::discarded, entry);
  event.reason = departure.reason;
  if (context_.settings.is_edge) {
    service_->versions.note_parked(Publication(message).standing());
  } else if (settings_.dead_letter_exchange) {
    dead_letter(context_, *this, message, event);
  } else if (departure.errand == Errand::rescue) {
    rescue(message, std::move(event));
  } else if (!why.empty()) {
    Successor parked(message, entry.id, Keeps::attempts);
    park(context_, *this, parked, why, std::move(event),
         departure.failure ? Bytes(departure.failure->group) : Bytes());
  } else {
    event.message = &message;
    context_.events.record(event);
  }
  if (service_) {
    tell_bus(departure, message);
  }
}

void Queue::rescue(const Message& message, Event event) {
  const Queue* other = host().find_queue(default_dead_letter_queue);
  if (other != nullptr && other != this && other->owner_key() == 0 && !other->serves_bus()) {
    dead_letter_to(context_, *this, default_dead_letter_queue, message, std::move(event));
  } else {
    Successor parked(message, event.id, Keeps::attempts);
    park(context_, *this, parked, "given up by a consumer", std::move(event));
  }
}

void Queue::schedule_retry(const Entry& entry, const Message& message, Duration delay, Bytes why) {
  const Time now = context_.clock.now();
  Successor next(message, entry.id, Keeps::nothing);
  next.annotations()
      .integer(annotation::retries, message.annotations.integer(annotation::retries) + 1)
      .text(annotation::cause, why)
      .integer(annotation::since, milliseconds_of(now));
  if (const auto keys = message.annotations.find(annotation::filter_keys)) {
    next.annotations().add(*keys);
  }
  if (entry.expires() != storage::never) {
    next.annotations().integer(annotation::expires, milliseconds_of(entry.expires()));
  }
  put_off(context_, *this, next.message(), std::min(now + delay, entry.expires()),
          event_of(EventKind::retry_scheduled, entry));
}

}  // namespace waybill::engine
