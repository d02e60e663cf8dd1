#include "engine/handling.hpp"

#include "engine/placement.hpp"
#include "engine/screening.hpp"
#include "engine/virtual_host.hpp"

namespace waybill::engine {
namespace {

using Keeps = Successor::Keeps;
using Step = Handling::Step;

Result<Targets> targets_of(const Handling& handling, Queue& from, const Publication& publication) {
  if (handling.action != Action::move) {
    return Targets{&from};
  }
  if (handling.to) {
    auto queue = from.host().queue(*handling.to, nullptr);
    WAYBILL_TRY(queue);
    if ((*queue)->serves_bus() && !from.serves_bus()) {
      return fail(Errc::access_refused, "only the bus writes to {}", (*queue)->describe());
    }
    return Targets{*queue};
  }
  auto exchange = from.host().exchange(handling.to_exchange);
  WAYBILL_TRY(exchange);
  // The queues of its CC and BCC keys have had their copies.
  Properties properties = publication.properties();
  const TableWriter headers(properties.headers(), {"CC"});
  properties.set(Property::headers, headers.bytes());
  const std::string encoded = properties.encode();
  Targets targets;
  from.host().route(
      **exchange,
      Publication({.routing_key = publication.message().routing_key, .properties = encoded}),
      targets);
  if (targets.empty()) {
    return fail(Errc::not_found, "{} has no queue for the routing key '{}'",
                (*exchange)->describe(), publication.message().routing_key);
  }
  return targets;
}

std::string edited_properties(const Handling& handling, const Queue& queue,
                              const Message& message) {
  const Publication before(message);
  Properties properties = before.properties();
  if (handling.properties) {
    ensure(properties.decode(*handling.properties));
  }
  // An edit must not make it transient by a slip, nor on the bus at all.
  if (queue.serves_bus() ||
      (!properties.has(Property::delivery_mode) && before.properties().persistent())) {
    properties.set(Property::delivery_mode, "\2");
  }
  const Table changes(handling.headers);
  TableWriter headers;
  for (const Field& header : properties.headers()) {
    if (!changes.find(header.name)) {
      headers.add(header);
    }
  }
  for (const Field& change : changes) {
    if (!change.is_void()) {
      headers.add(change);
    }
  }
  if (!changes.empty()) {
    properties.set(Property::headers, headers.bytes());
  }
  return properties.encode();
}

// Not by way of a Publication, since the headers of an edit have yet to be checked.
uint64_t lineage_of(Bytes encoded_properties) {
  Properties properties;
  ensure(properties.decode(encoded_properties));
  return Standing::of(properties).lineage;
}

// Takes it out of its queue, lets `act` see to it, and discards it.
template <typename Act>
Step take_out(Context& context, storage::QueueIndex& index, const storage::Slice::Item& item,
              std::function<void()> loaded, Act act) {
  const storage::Entry& seen = item.entry;
  Queue& queue = Queue::of(index);
  auto entry = index.extract(seen.priority, seen.id);
  if (!entry && &index == &queue.index() && !item.message.empty()) {
    entry = queue.extract_behind(seen.id, Message::decode(item.message));
  }
  if (!entry) {
    return index.load_page_of(seen.priority, seen.id, std::move(loaded)) ? Step::loading
                                                                         : Step::gone;
  }
  const storage::Journal::Group together(context.store.journal());
  act();
  queue.discard(index, *entry);
  queue.activate();
  return Step::done;
}

}  // namespace

Result<Step> Handling::apply(Context& context, Queue& queue, Part part,
                             const storage::Slice::Item& item, std::function<void()> loaded) {
  if (action == Action::count) {
    return Step::done;
  }
  if (queue.is_surveying()) {
    return Step::no_disk;
  }
  storage::QueueIndex& index = queue.index(part);
  const auto event = [&](EventKind kind) { return queue.event_of(kind, item.entry, user); };
  if (item.message.empty()) {
    return take_out(context, index, item, std::move(loaded),
                    [&] { context.events.record(event(EventKind::lost)); });
  }
  const Message message = Message::decode(item.message);
  if (action == Action::drop) {
    if (context.events.is_behind()) {
      return Step::no_disk;
    }
    return take_out(context, index, item, std::move(loaded), [&] {
      Event deleted = event(EventKind::deleted);
      deleted.message = &message;
      context.events.record(deleted);
      if (queue.has_filtered() && part != Part::original) {
        allow_resend(context, message, item.entry.id);
      }
    });
  }

  const bool minds_version = part == Part::parked && queue.serves_bus() && !even_outdated;
  if (minds_version && queue.is_outdated(message)) {
    return Step::outdated;
  }
  const bool is_early = action == Action::replay && part == Part::delayed;
  Successor next(message, item.entry.id, is_early ? Keeps::everything : Keeps::nothing);
  // It has not failed, so the duplicate filter still knows it, and must hear if it does.
  const auto keys = message.annotations.find(annotation::filter_keys);
  if (keys && !is_early) {
    next.annotations().add(*keys);
  }
  if (action == Action::move && !to) {
    next.readdress(to_exchange, routing_key ? Bytes(*routing_key) : message.routing_key);
  }
  const std::string changed =
      action == Action::edit ? edited_properties(*this, queue, message) : "";
  // One that is edited into another object has no earlier version to be judged by.
  if (minds_version && action != Action::move &&
      (action != Action::edit || lineage_of(changed) == lineage_of(message.properties))) {
    next.annotations().flag(annotation::unless_outdated, true);
  }
  next.set_properties(action == Action::edit ? Bytes(changed) : message.properties);
  next.set_body(body ? Bytes(*body) : message.body);
  Publication publication;
  WAYBILL_TRY(publication.take(next.message()));
  if (action == Action::edit && queue.serves_bus() &&
      publication.properties().headers().text(envelope::data_type) == "command-result") {
    return fail(Errc::precondition_failed, "a command-result cannot be edited, or made by an edit");
  }
  const auto targets = targets_of(*this, queue, publication);
  WAYBILL_TRY(targets);
  // Even a queue that would drop its head for it: an operator does not mean that.
  const auto is_full = [&](Queue* target) {
    const bool stays = target == &queue && part == Part::waiting;
    return !stays && target->is_full_for(publication.message().body.size());
  };
  if (std::ranges::any_of(*targets, is_full)) {
    return Step::no_room;
  }
  if (!context.store.admit_move(item.entry.size + publication.message().body.size())) {
    return Step::no_disk;
  }
  return take_out(context, index, item, std::move(loaded), [&] {
    if (keys) {
      std::ranges::for_each(*targets, &Queue::note_filtered);
    }
    if (action == Action::move) {
      place(context, publication, *targets, event(EventKind::moved), {.host = queue.traced().host});
      return;
    }
    if (action == Action::edit) {
      Successor kept(message, item.entry.id, Keeps::everything);
      original = keep_original(context, queue, kept.message(), event(EventKind::edited)).id;
    }
    edited = put_in_line(context, queue, publication.message(), event(EventKind::replayed)).id;
  });
}

}  // namespace waybill::engine
