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

Successor successor_of(const Handling& handling, Part part, const Message& message, MessageId id) {
  const bool is_early = handling.action == Action::replay && part == Part::delayed;
  Successor next(message, id, is_early ? Keeps::everything : Keeps::nothing);
  // It has not failed, so the duplicate filter still knows it, and must hear if it does.
  if (const auto keys = message.annotations.find(annotation::filter_keys); keys && !is_early) {
    next.annotations().add(*keys);
  }
  if (handling.action == Action::move && !handling.to) {
    next.readdress(handling.to_exchange,
                   handling.routing_key ? Bytes(*handling.routing_key) : message.routing_key);
  }
  if (handling.body) {
    next.set_body(*handling.body);
  }
  return next;
}

// A replay, a move or an edit.
Result<Step> store_again(Handling& handling, Context& context, Queue& queue, Part part,
                         const storage::Slice::Item& item, std::function<void()> loaded) {
  const Message message = Message::decode(item.message);
  const bool moves = handling.action == Action::move;
  const bool edits = handling.action == Action::edit;
  const bool minds_version = part == Part::parked && queue.serves_bus() && !handling.even_outdated;
  if (minds_version && queue.is_outdated(message)) {
    return Step::outdated;
  }
  Successor next = successor_of(handling, part, message, item.entry.id);
  const std::string changed = edits ? edited_properties(handling, queue, message) : "";
  next.set_properties(edits ? Bytes(changed) : message.properties);
  // One that is edited into another object has no earlier version to be judged by.
  if (minds_version && !moves &&
      (!edits || lineage_of(changed) == lineage_of(message.properties))) {
    next.annotations().flag(annotation::unless_outdated, true);
  }
  Publication publication;
  WAYBILL_TRY(publication.take(next.message()));
  if (edits && queue.serves_bus() &&
      publication.properties().headers().text(envelope::data_type) == command_result_type) {
    return fail(Errc::precondition_failed, "a command-result cannot be edited, or made by an edit");
  }
  const auto targets = targets_of(handling, queue, publication);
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
  const auto event = [&](EventKind kind) {
    return queue.event_of(kind, item.entry, handling.user);
  };
  return take_out(context, queue.index(part), item, std::move(loaded), [&] {
    if (message.annotations.find(annotation::filter_keys)) {
      std::ranges::for_each(*targets, &Queue::note_filtered);
    }
    if (moves) {
      place(context, publication, *targets, event(EventKind::moved), {.host = queue.traced().host});
      return;
    }
    if (edits) {
      Successor kept(message, item.entry.id, Keeps::everything);
      handling.original =
          keep_original(context, queue, kept.message(), event(EventKind::edited)).id;
    }
    handling.edited =
        put_in_line(context, queue, publication.message(), event(EventKind::replayed)).id;
  });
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
  if (item.message.empty()) {
    return take_out(context, queue.index(part), item, std::move(loaded), [&] {
      context.events.record(queue.event_of(EventKind::lost, item.entry, user));
    });
  }
  if (action != Action::drop) {
    return store_again(*this, context, queue, part, item, std::move(loaded));
  }
  if (context.events.is_behind()) {
    return Step::no_disk;
  }
  const Message message = Message::decode(item.message);
  return take_out(context, queue.index(part), item, std::move(loaded), [&] {
    Event deleted = queue.event_of(EventKind::deleted, item.entry, user);
    deleted.message = &message;
    context.events.record(deleted);
    if (queue.has_filtered() && part != Part::original) {
      allow_resend(context, message, item.entry.id);
    }
  });
}

}  // namespace waybill::engine
