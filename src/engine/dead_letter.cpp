#include "engine/dead_letter.hpp"

#include "engine/placement.hpp"
#include "engine/virtual_host.hpp"

namespace waybill::engine {
namespace {

Bytes name_of(Reason reason) {
  constexpr std::array<Bytes, 4> names{"", "rejected", "expired", "maxlen"};
  return names.at(std::to_underlying(reason));
}

struct Death {
  const Message& message;
  const Properties& properties;
  Bytes queue;
  Bytes reason;
  Time time;
};

TableWriter first_record(const Death& death) {
  ArrayWriter keys;
  keys.text(death.message.routing_key);
  for (const Field& key : death.properties.headers()["CC"].array()) {
    if (key.is_text()) {
      keys.add(key);
    }
  }
  TableWriter record;
  if (death.properties.has(Property::expiration)) {
    record.text("original-expiration", death.properties.get(Property::expiration));
  }
  record.integer("count", 1)
      .text("reason", death.reason)
      .text("queue", death.queue)
      .timestamp("time", death.time.time_since_epoch() / 1s)
      .text("exchange", death.message.exchange)
      .array("routing-keys", keys.view());
  return record;
}

// One record for each queue and reason, the latest first.
ArrayWriter history_after(const Death& death, Array before) {
  const auto is_same = [&](Table record) {
    return record.text("queue") == death.queue && record.text("reason") == death.reason;
  };
  TableWriter latest = first_record(death);
  for (const Field& field : before) {
    if (is_same(field.table())) {
      latest = TableWriter(field.table(), {"count"});
      latest.integer("count", field.table().integer("count") + 1);
    }
  }
  ArrayWriter history;
  history.table(latest.view());
  for (const Field& field : before) {
    if (!is_same(field.table())) {
      history.add(field);
    }
  }
  return history;
}

// As in RabbitMQ 4, a history that a client sent along does not count.
TableWriter headers_after(const Death& death, bool keeps_copies) {
  const Table before = death.properties.headers();
  const bool died_before = death.message.annotations.flag(annotation::dead_lettered);
  TableWriter headers(before, {"x-death", "x-last-death-reason", "x-last-death-queue",
                               "x-last-death-exchange", keeps_copies ? "x-death" : "CC"});
  const auto summarize = [&](Bytes which) {
    headers.text(fmt::format("x-{}-death-reason", which), death.reason)
        .text(fmt::format("x-{}-death-queue", which), death.queue)
        .text(fmt::format("x-{}-death-exchange", which), death.message.exchange);
  };
  if (!died_before) {
    headers = TableWriter(
        headers.view(), {"x-first-death-reason", "x-first-death-queue", "x-first-death-exchange"});
    summarize("first");
  }
  summarize("last");
  const Array earlier = died_before ? before["x-death"].array() : Array();
  headers.array("x-death", history_after(death, earlier).view());
  return headers;
}

// Whether the message has died in this queue with no consumer's say since.
bool closes_cycle(Array history, Bytes queue) {
  for (const Field& field : history) {
    if (field.table().text("reason") == name_of(Reason::rejected)) {
      return false;
    }
    if (field.table().text("queue") == queue) {
      return true;
    }
  }
  return false;
}

bool readdress(Context& context, Queue& queue, const Message& message, Event cause,
               Bytes new_exchange, std::optional<Bytes> new_key) {
  Properties properties;
  ensure(properties.decode(message.properties));
  const TableWriter headers = headers_after(
      {message, properties, queue.name(), name_of(cause.reason), context.clock.now()}, !new_key);
  properties.set(Property::headers, headers.bytes());
  properties.remove(Property::expiration);
  const std::string encoded = properties.encode();
  const auto successor = [&](Successor::Keeps keeps) {
    Successor next(message, cause.id, keeps);
    next.set_properties(encoded);
    next.annotations() =
        TableWriter(next.annotations().view(),
                    {annotation::dead_lettered,
                     new_key ? annotation::blind_copies : annotation::dead_lettered});
    next.annotations().flag(annotation::dead_lettered, true);
    return next;
  };
  Successor dead = successor(Successor::Keeps::nothing);
  dead.readdress(new_exchange, new_key.value_or(message.routing_key));
  const Publication publication(dead.message());

  cause.kind = EventKind::dead_lettered;
  Bytes obstacle = "the dead-letter exchange does not exist";
  if (Exchange* exchange = queue.host().find_exchange(publication.message().exchange)) {
    Targets targets;
    queue.host().route(*exchange, publication, targets);
    const bool unroutable = targets.empty();
    const Array history = headers.view()["x-death"].array();
    targets.erase(
        std::remove_if(targets.begin(), targets.end(),
                       [&](Queue* target) { return closes_cycle(history, target->name()); }),
        targets.end());
    const Placement placed =
        unroutable || !targets.empty()
            ? place(context, publication, targets, Event(cause), {.host = queue.traced().host})
            : Placement();
    if (unroutable || placed.accepted) {
      return placed.journaled;
    }
    obstacle = targets.empty() ? "dead-lettering it would go round in a cycle"
                               : "the dead-letter queue is full";
  }

  Successor parked = successor(Successor::Keeps::attempts);
  return park(context, queue, parked, obstacle, std::move(cause)).journaled;
}

}  // namespace

bool dead_letter(Context& context, Queue& queue, const Message& message, Event cause) {
  const QueueSettings& settings = queue.settings();
  return readdress(context, queue, message, std::move(cause), settings.dead_letter_exchange.value(),
                   settings.dead_letter_routing_key);
}

bool dead_letter_to(Context& context, Queue& queue, Bytes other, const Message& message,
                    Event cause) {
  return readdress(context, queue, message, std::move(cause), "", other);
}

}  // namespace waybill::engine
