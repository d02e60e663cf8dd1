#include "simulation/witness.hpp"

#include "base/log.hpp"
#include "base/text.hpp"
#include "engine/stamps.hpp"

namespace waybill::simulation {

std::string body_marker(uint64_t serial) {
  return fmt::format("<<<{}>>>", serial);
}

std::string make_body(uint64_t serial, size_t size) {
  std::string body = body_marker(serial);
  body.resize(std::max(size, body.size()), static_cast<char>('a' + serial % 26));
  return body;
}

uint64_t serial_in(Bytes body) {
  const uint64_t serial = parse_number<uint64_t>(body.substr(3, body.find('>') - 3)).value_or(0);
  require(body == make_body(serial, body.size()), "a body is corrupt");
  return serial;
}

void Witness::saw_delivery(const Message& message, bool redelivered) {
  Properties properties;
  require(properties.decode(message.properties), "a message's properties are corrupt");
  seen_ = {serial_in(message.body), properties.headers().integer(engine::retries_header),
           redelivered};
}

void Witness::begin_commit(std::deque<Expected> publishes) {
  expected = std::move(publishes);
  commit_ = model_.begin_change();
}

void Witness::begin_change(bool belongs_to_commit) {
  model_.continue_change(commit_ && belongs_to_commit ? *commit_ : model_.begin_change());
}

void Witness::expect_sweep(const std::string& queue, const std::vector<Model::Swept>& swept) {
  for (const auto& [id, stay, is_certain] : swept) {
    filter.may_withdraw(stay);
    if (is_certain) {
      to_be_withdrawn_.push_back(stay);
    }
    if (is_certain && wants_contents) {
      unswept_.emplace(queue, id);
    }
  }
}

void Witness::sweeps_ended() {
  require(unswept_.empty(), "a purged message is never shown to the sink");
  for (const Model::Stay& stay : std::exchange(to_be_withdrawn_, {})) {
    model_.begin_change();
    filter.withdraw(stay);
  }
}

void Witness::restart() {
  filter.restart();
  unswept_.clear();
  to_be_withdrawn_.clear();
}

Witness::Expected Witness::take_expected() {
  require(!expected.empty(), "a message arrives that nobody sent");
  Expected next = std::move(expected.front());
  expected.pop_front();
  return next;
}

bool Witness::is_lasting(const Expected& publish) const {
  return publish.stay.persistent && std::ranges::any_of(publish.queues, [&](const auto& queue) {
           return model_.rules(queue).durable;
         });
}

// Its time to live starts now, unless it has been in this line before.
void Witness::line_up(const std::string& queue, MessageId id, Model::Stay stay) {
  stay.part = Part::waiting;
  if (stay.attempts == 0) {
    stay.expires = stay.ttl ? clock_.now() + *stay.ttl : storage::never;
  }
  model_.add(queue, id, stay);
}

void Witness::arrive(MessageId id) {
  begin_change(true);
  Expected publish = take_expected();
  Model::Stay& stay = publish.stay;
  stay.origin = id;
  stay.part = Part::delayed;
  needs_sync_ |= is_lasting(publish);
  if (stay.filtered && !publish.queues.empty()) {
    filter.accept(stay.serial, id, is_lasting(publish));
  }
  for (const std::string& queue : publish.queues) {
    if (stay.due > clock_.now()) {
      model_.add(queue, id, stay);
    } else {
      line_up(queue, id, stay);
    }
  }
}

void Witness::end_delivery(const Event& event, const std::string& queue) {
  if (event.kind == EventKind::requeued) {
    require(is_releasing || !model_.rules(queue).retries || model_.is_erased(queue),
            "fails with no retry", event.id);
    model_.requeue(queue, event.id);
    return;
  }
  require(!is_releasing, "spends an attempt through no fault of its own", event.id);
  const Time delivered = model_.fail_delivery(queue, event.id, event.kind);
  require(event.kind != EventKind::timed_out || delivered + consumer_timeout <= clock_.now(),
          "times out early", event.id);
}

EventKind Witness::fate_of(const std::string& queue, const Model::Stay& stay) const {
  const bool is_retried = model_.rules(queue).retries && stay.setback != EventKind::shed;
  if (is_retried && stay.attempts < std::ssize(retry_delays)) {
    return EventKind::retry_scheduled;
  }
  if (queue.front() == forwards) {
    return EventKind::dead_lettered;
  }
  return is_retried || queue.front() == parks ? EventKind::parked : EventKind::discarded;
}

// It has expired, or a delivery has failed.
void Witness::depart(const Event& event, const std::string& queue) {
  if (event.reason == Reason::expired && event.message == nullptr) {  // with no `shed` before
    model_.expire(queue, event.id, clock_.now());
  }
  // One that had to be read first may miss the batch of the commit.
  begin_change(event.reason == Reason::rejected && event.message == nullptr);
  Model::Stay stay = model_.remove(queue, event.id);
  require(stay.setback && (event.kind == fate_of(queue, stay) || model_.is_erased(queue)),
          "leaves the wrong way", event.id);
  require(event.message != nullptr || !wants_contents, "is discarded unseen", event.id);
  const bool timed_out = std::exchange(stay.setback, std::nullopt) == EventKind::timed_out;
  if (event.kind == EventKind::retry_scheduled) {
    stay.part = Part::delayed;
    stay.due = std::min(clock_.now() + retry_delays.at(stay.attempts++), stay.expires);
    model_.add(queue, event.placing->id, stay);
    return;
  }
  filter.withdraw(stay);
  stay.filtered = false;
  stay.ttl = queue.front() == drops ? stay.ttl : std::nullopt;
  if (event.kind == EventKind::dead_lettered) {
    stay.attempts = 0;
    line_up(graveyard, event.placing->id, stay);
  } else if (event.kind == EventKind::parked) {
    stay.part = Part::parked;
    stay.expires = storage::never;
    stay.cause = timed_out ? cause::timed_out : cause::rejected;
    stay.cause = queue.front() == parks ? cause::no_exchange : stay.cause;
    model_.add(queue, event.placing->id, stay);
  }
}

// What a job does.
void Witness::handle(const Event& event, const std::string& queue) {
  if (!std::exchange(is_editing_, event.kind == EventKind::edited)) {
    model_.begin_change();
  }
  if (is_editing_) {
    Model::Stay original = model_.stay(queue, event.id);
    original.part = Part::original;
    model_.add(queue, event.placing->id, original);
    return;
  }
  Model::Stay stay = model_.remove(queue, event.id);
  const std::string target = job_watcher(event, stay);
  if (event.kind == EventKind::deleted) {
    filter.withdraw(stay);
    return;
  }
  const bool is_early = event.kind == EventKind::replayed && stay.part == Part::delayed;
  stay.attempts = is_early ? stay.attempts : 0;
  line_up(event.kind == EventKind::moved ? target : queue, event.placing->id, stay);
}

void Witness::record(const Event& event) {
  if (muted) {
    return;
  }
  const std::string queue(event.queue != nullptr ? event.queue->name : "");
  log_debug("event {}: message {} in '{}'{}, placed as {}", std::to_underlying(event.kind),
            std::to_underlying(event.id), queue, event.lasting ? ", lasting" : "",
            event.placing != nullptr ? std::to_underlying(event.placing->id) : 0);
  switch (event.kind) {
    case EventKind::arrived:
      arrive(event.id);
      break;
    case EventKind::duplicate: {
      const Expected copy = take_expected();
      needs_sync_ |= filter.filter_out(copy.stay.serial, event.id, is_lasting(copy));
      break;
    }
    case EventKind::left:
      model_.deliver(queue, event.id, seen_, clock_.now());
      if (event.settled) {
        model_.begin_change();
        model_.remove(queue, event.id);
      }
      break;
    case EventKind::acknowledged:
      begin_change(true);
      model_.remove(queue, event.id);
      break;
    case EventKind::requeued:
    case EventKind::rejected:
    case EventKind::timed_out:
      end_delivery(event, queue);
      break;
    case EventKind::shed:
      model_.expire(queue, event.id, clock_.now());
      break;
    case EventKind::discarded:
    case EventKind::dead_lettered:
    case EventKind::parked:
    case EventKind::retry_scheduled:
      depart(event, queue);
      break;
    case EventKind::came_due: {
      model_.begin_change();
      const Model::Stay stay = model_.remove(queue, event.id);
      require(stay.part == Part::delayed && stay.due <= clock_.now(), "is early", event.id);
      line_up(queue, event.placing->id, stay);
      break;
    }
    case EventKind::replayed:
    case EventKind::moved:
    case EventKind::edited:
    case EventKind::deleted:
      handle(event, queue);
      break;
    case EventKind::lost: {
      model_.begin_change();
      const Model::Stay stay = model_.lose(queue, event.id);
      filter.may_withdraw(stay);
      if (!event.user.empty()) {
        job_watcher(event, stay);
      }
      break;
    }
    case EventKind::swept:
      serial_in(event.message->body);
      unswept_.erase({queue, event.id});
      break;
    default:
      break;
  }
}

}  // namespace waybill::simulation
