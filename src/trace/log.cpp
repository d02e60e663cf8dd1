#include "trace/log.hpp"

#include "message/annotations.hpp"
#include "trace/vocabulary.hpp"

namespace waybill::trace {
namespace {

constexpr Duration duplicates_period = 1s;
// The copies of further messages in one period share a line.
constexpr size_t most_duplicated_messages = 10'000;
// The later lines of earlier ones know only their number.
constexpr size_t most_remembered_at_adapters = 20'000;
constexpr Bytes unknown_address = "UNDEFINED";

Subject subject_of(const Event& event) {
  Subject subject{.origin = event.kind == EventKind::arrived ? event.placing->id : event.id};
  if (event.message != nullptr) {
    subject.origin = origin_of(*event.message, subject.origin);
    subject.body_size = event.message->body.size();
    subject.properties.decode(event.message->properties);
  }
  return subject;
}

std::string destination_of(const Message& message) {
  return address_of(message.exchange, message.routing_key);
}

}  // namespace

Log::Log(Clock& clock, Workers& workers, const LogOptions& options, Broker broker,
         const Settings& settings)
    : clock_(clock),
      broker_(std::move(broker)),
      own_events_(options.own_events),
      format_(broker_, {}),
      writer_(clock, workers, options),
      duplicates_timer_(clock, [this] { write_duplicates(); }) {
  apply(settings);
}

void Log::apply(const Settings& settings) {
  filter_ = AddressFilter(settings.white_list, settings.black_list);
  format_ = LineFormat(broker_, settings);
}

void Log::record(const Event& event) {
  const Wording wording =
      event.relay != nullptr ? wording_of(event.relay->step) : wording_of(event.kind, event.reason);
  if (wording.text.empty() || !(wording.standard || own_events_)) {
    return;
  }
  switch (event.kind) {
    case EventKind::arrived:
      return record_arrival(event);
    case EventKind::left:
      return record_departure(event);
    case EventKind::distributed:
    case EventKind::scaled_down:
      return record_passage(event, wording.text);
    case EventKind::acknowledged:
    case EventKind::rejected:
    case EventKind::requeued:
    case EventKind::timed_out:
      return record_answer(event, wording.text);
    case EventKind::postponed:
      return record_postponement(event);
    case EventKind::relayed:
      return record_relay(event);
    case EventKind::duplicate:
      return record_duplicate(event);
    case EventKind::purged:
    case EventKind::queue_deleted:
      return;  // each of their messages is swept
    default:
      return record_fate(event, {wording.text, event.queue->name}, wording.standard);
  }
}

void Log::record_arrival(const Event& event) {
  if (event.passage != nullptr) {  // the engine that took it from its producer has said so
    return;
  }
  const std::string address = destination_of(*event.message);
  if (!filter_.passes(address)) {
    return;
  }
  const Subject subject = subject_of(event);
  write({text::arrived, address, event.user}, subject);
  if (own_events_ && !event.source.empty()) {
    last_arrival_.id = event.placing->id;
    last_arrival_.address = address;
    format_.take_note(last_arrival_.note, subject);
  }
  if (own_events_ && event.placing->queues.empty()) {
    write({text::unroutable, address}, subject);
  } else if (own_events_ && event.placing->part == Part::delayed) {
    write({.text = text::delayed, .address = address, .due = event.placing->due}, subject);
  }
}

void Log::record_departure(const Event& event) {
  if (!filter_.passes(event.queue->name)) {
    return;
  }
  const Subject subject = subject_of(event);
  write({text::left, event.queue->name, event.user}, subject);
  if (own_events_ && event.settled) {
    write({text::acknowledged, event.queue->name, event.user}, subject);
  } else if (own_events_) {
    deliveries_.resize(std::max<size_t>(deliveries_.size(), size_t{event.hold} + 1));
    Delivery& delivery = deliveries_[event.hold];
    if (const auto earlier = holds_.find({delivery.id.value_or(MessageId{}), delivery.queue_id});
        earlier != holds_.end() && earlier->second == event.hold) {
      holds_.erase(earlier);
    }
    holds_[{event.id, event.queue->id}] = event.hold;
    delivery.id = event.id;
    delivery.queue_id = event.queue->id;
    format_.take_note(delivery.note, subject);
  }
}

// Without a message, the line stands for `count` of them.
void Log::record_passage(const Event& event, Bytes text) {
  if (!event.passage->node.empty() && filter_.passes(event.queue->name)) {
    write({.text = text,
           .address = event.queue->name,
           .count = event.message == nullptr ? event.count : 0,
           .other_node = event.passage->node},
          subject_of(event));
  }
}

// A delivery has no note if the filter kept it out then.
void Log::record_answer(const Event& event, Bytes text) {
  if (event.hold < deliveries_.size() && deliveries_[event.hold].id == event.id &&
      filter_.passes(event.queue->name)) {
    write({text, event.queue->name, event.user.empty() ? std::nullopt : std::optional(event.user)},
          deliveries_[event.hold].note);
    last_answered_ = event.hold;
  }
}

// It comes straight after the line that has put it back.
void Log::record_postponement(const Event& event) {
  if (last_answered_ < deliveries_.size() && deliveries_[last_answered_].id == event.id &&
      filter_.passes(event.queue->name)) {
    write({.text = text::postponed,
           .address = event.queue->name,
           .attempt = event.probe->attempt,
           .cause = event.probe->cause,
           .due = event.probe->due},
          deliveries_[last_answered_].note);
  }
}

// Its line has the time at which the adapter did it.
void Log::record_relay(const Event& event) {
  const Relay& relay = *event.relay;
  News news{.text = wording_of(relay.step).text, .user = event.user};
  if (relay.step == Relay::Step::accepted) {
    if (last_arrival_.id == event.id) {
      news.address = last_arrival_.address;
      format_.write(writer_.next_line(), news, last_arrival_.note, relay.time);
    }
    return;
  }
  news.address = event.queue->name;
  if (!filter_.passes(news.address)) {
    return;
  }
  if (relay.step > Relay::Step::delivered) {
    news.attempt = relay.attempt;
    news.cause = relay.cause;
    news.due = relay.due;
  }
  const Copy copy(event.id, event.queue->id);
  if (const auto hold = holds_.find(copy); hold != holds_.end()) {
    at_adapters_.try_emplace(copy, deliveries_[hold->second].note);
  }
  if (const auto known = at_adapters_.find(copy); known != at_adapters_.end()) {
    format_.write(writer_.next_line(), news, known->second, relay.time);
  } else {
    format_.write(writer_.next_line(), news, subject_of(event), relay.time);
  }
  if (relay.step == Relay::Step::delivered) {
    at_adapters_.erase(copy);
  } else if (at_adapters_.size() > most_remembered_at_adapters) {
    at_adapters_.erase(at_adapters_.begin());
  }
}

// Dashboards know the standard lines key by key, so those get no more than an address.
void Log::record_fate(const Event& event, News news, bool standard) {
  std::string destination;
  const bool is_dropped = event.placing == nullptr || event.placing->queues.empty();
  const bool is_expiry_to_nowhere = news.text == text::expired && is_dropped;
  if (event.kind == EventKind::dead_lettered && !is_expiry_to_nowhere) {
    destination = destination_of(*event.message);
    news.address = destination;
  }
  if (!filter_.passes(news.address)) {
    return;
  }
  if (is_expiry_to_nowhere) {
    news.address = no_expiry_address;
  }
  if (!standard && !event.user.empty()) {
    news.user = event.user;
  }
  if (event.kind == EventKind::retry_scheduled) {
    news.attempt = event.message->annotations.integer(annotation::retries);
    news.cause = event.message->annotations.text(annotation::cause);
    news.due = event.placing->due;
  } else if (event.kind == EventKind::transformed && is_dropped) {
    news.cause = filtered_out;
  }
  write(news, subject_of(event));
}

void Log::record_duplicate(const Event& event) {
  if (const auto known = duplicates_.find(event.id); known != duplicates_.end()) {
    known->second.count += event.count;
    return;
  }
  // An adapter tells only how many it has stopped.
  std::string address =
      event.message != nullptr ? destination_of(*event.message) : std::string(unknown_address);
  if (!filter_.passes(address)) {
    return;
  }
  duplicates_timer_.start_within(duplicates_period);
  if (duplicates_.size() == most_duplicated_messages) {
    further_duplicates_ += event.count;
    return;
  }
  Copies& copies = duplicates_[event.id];
  copies = {event.count, std::move(address), std::string(event.user)};
  format_.take_note(copies.note, subject_of(event));
}

void Log::write_duplicates() {
  for (const auto& [id, copies] : std::exchange(duplicates_, {})) {
    write({.text = text::duplicate,
           .address = copies.address,
           .user = copies.user,
           .count = copies.count},
          copies.note);
  }
  if (const uint64_t count = std::exchange(further_duplicates_, 0)) {
    write({.text = text::duplicate, .address = unknown_address, .count = count}, Subject());
  }
}

bool Log::close() {
  write_duplicates();
  return writer_.close();
}

}  // namespace waybill::trace
