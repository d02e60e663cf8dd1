#include "simulation/witness.hpp"

#include "base/text.hpp"

namespace waybill::simulation {

std::string body_marker(uint64_t serial) {
  return fmt::format("<{}>", serial);
}

std::string make_body(uint64_t serial, size_t size) {
  std::string body = body_marker(serial);
  body.resize(std::max(size, body.size()), static_cast<char>('a' + serial % 26));
  return body;
}

void Witness::saw_delivery(Bytes body, bool redelivered) {
  const auto serial = parse_number<uint64_t>(body.substr(1, body.find('>') - 1));
  require(body == make_body(serial.value_or(0), body.size()), "a body is corrupt");
  seen_ = {serial.value_or(0), redelivered};
}

void Witness::begin_commit(std::deque<Expected> publishes) {
  expected = std::move(publishes);
  commit_ = model_.begin_change();
}

void Witness::begin_change(bool belongs_to_commit) {
  model_.continue_change(commit_ && belongs_to_commit ? *commit_ : model_.begin_change());
}

void Witness::arrive(MessageId id) {
  begin_change(true);
  for (auto [queue, published] : expected.front().copies) {
    if (const auto ttl = expected.front().ttl) {
      published.expires = clock_.now() + *ttl;
    }
    model_.add(queue, id, published);
  }
  expected.pop_front();
}

void Witness::record(const Event& event) {
  if (muted) {
    return;
  }
  const std::string queue(event.queue != nullptr ? event.queue->name : "");
  switch (event.kind) {
    case EventKind::arrived:
      arrive(event.id);
      break;
    case EventKind::left:
      model_.deliver(queue, event.id, seen_, clock_.now());
      if (event.settled) {
        begin_change(false);
        model_.remove(queue, event.id);
      }
      break;
    case EventKind::requeued:
      model_.requeue(queue, event.id);
      break;
    case EventKind::shed:
      model_.expire(queue, event.id, clock_.now());
      break;
    case EventKind::discarded:
    case EventKind::acknowledged:
      begin_change(event.reason != Reason::expired);
      model_.remove(queue, event.id);
      break;
    case EventKind::dead_lettered:
    case EventKind::parked: {
      model_.begin_change();
      const Model::Published dead = model_.remove(queue, event.id);
      model_.add(event.kind == EventKind::parked ? parked_of(queue) : graveyard, event.placing->id,
                 {.serial = dead.serial, .persistent = dead.persistent});
      break;
    }
    case EventKind::lost:
      model_.begin_change();
      model_.lose(queue, event.id);
      break;
    default:
      break;
  }
}

}  // namespace waybill::simulation
