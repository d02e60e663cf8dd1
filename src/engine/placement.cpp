#include "engine/placement.hpp"

#include "engine/onlooker.hpp"
#include "engine/virtual_host.hpp"

namespace waybill::engine {
namespace {

using Slot = storage::Store::Destination;
using Slots = boost::container::small_vector<Slot, 4>;

// Delays of about the same length share a lane, where they come due in about their order.
Slot among_delayed(Queue& queue, Time due, Time now) {
  const auto lane = std::bit_width<uint64_t>(std::max(due - now, 0ms).count());
  return {&queue.index(Part::delayed), due, static_cast<uint8_t>(lane)};
}

Placement store(Context& context, const Publication& publication,
                std::span<const Slot> destinations, Event& cause, Placing& placing) {
  const Message& message = publication.message();
  const bool persistent = publication.properties().persistent();
  Placement placement{.accepted = !destinations.empty()};
  if (placement.accepted) [[likely]] {
    const auto appended = context.store.append(destinations, persistent, message.encoded_size(),
                                               static_cast<uint32_t>(message.body.size()));
    message.encode(appended.message);
    placement.id = appended.id;
    placement.journaled = appended.journaled;
  } else {
    placement.id = context.store.take_id();
  }
  placing.id = placement.id;
  placing.properties = &publication.properties();
  placing.lasting = placement.accepted ? placement.journaled : persistent;
  if (cause.kind == EventKind::arrived) {
    cause.id = placing.id;
    cause.lasting = placing.lasting;
  }
  cause.message = &message;
  cause.placing = &placing;
  context.events.record(cause);
  Onlooker::show(cause);
  context.show_to_bus(publication.properties());
  return placement;
}

Placement put_in(Context& context, Queue& queue, const Publication& publication, Part part,
                 const Slot& destination, Event& cause) {
  const TracedQueue* traced = &queue.traced();
  Placing placing{.host = traced->host,
                  .queues = {&traced, 1},
                  .due = part == Part::delayed ? destination.expires : Time(),
                  .part = part};
  const MessageId before = cause.id;
  const Placement placement = store(context, publication, {&destination, 1}, cause, placing);
  if (queue.serves_bus()) {
    queue.note_placing(publication, part, before, placement.id);
  }
  return placement;
}

void tell_queue(const Context& context, Queue& queue, Time expires, Placement& placement) {
  queue.meter.add(Count::publish);
  queue.accept(placement.id, expires);
  const uint64_t backlog_limit = context.settings.backlog_limit;
  if (backlog_limit > 0 && queue.size() > backlog_limit && queue.consumer_count() > 0) {
    placement.lagging = &queue;
  }
}

[[gnu::noinline]] Placement place_anywhere(Context& context, const Publication& publication,
                                           const Targets& targets, Event& cause, Placing& terms) {
  const Message& message = publication.message();
  const Time now = context.clock.now();
  const bool is_delayed = terms.due > now;
  Slots destinations;
  destinations.reserve(targets.size());
  boost::container::small_vector<const TracedQueue*, 4> traced;
  traced.reserve(targets.size());
  Targets refusing;
  Targets remote;
  const bool is_expendable = publication.expendable;
  const size_t body_size = message.body.size();
  for (Queue* queue : targets) {
    if (queue->is_remote()) [[unlikely]] {
      remote.push_back(queue);
      traced.push_back(&queue->traced());
      continue;
    }
    const bool spared = is_expendable && queue->spares_itself();
    if (spared || queue->refuses(body_size)) [[unlikely]] {
      if (!spared || queue->consumer_count() > 0) {  // an absent subscriber is no news
        refusing.push_back(queue);
      }
      terms.route = 0;
      continue;
    }
    traced.push_back(&queue->traced());
    if (is_delayed) [[unlikely]] {
      destinations.push_back(among_delayed(*queue, terms.due, now));
    } else {
      queue->address(destinations.emplace_back(), publication, now);
    }
  }

  // What the bus refuses, its source sends again.
  if (!refusing.empty() && (publication.all_or_none || !cause.source.empty())) [[unlikely]] {
    destinations.clear();
    traced.clear();
    remote.clear();
  }

  terms.queues = {traced.data(), traced.size()};
  terms.part = is_delayed ? Part::delayed : Part::waiting;
  Placement placement =
      store(context, publication, {destinations.data(), destinations.size()}, cause, terms);
  placement.refused = !refusing.empty();
  if (context.cluster != nullptr && (!remote.empty() || context.home() == Home::none))
      [[unlikely]] {
    placement.homes = context.cluster->forward(publication, remote, cause, terms);
    placement.accepted |= !remote.empty();
    placement.journaled |= publication.properties().persistent();
  }

  for (const Slot& destination : destinations) {
    tell_queue(context, Queue::of(*destination.index),
               is_delayed ? storage::never : destination.expires, placement);
  }
  context.enqueued_since_run += destinations.size();

  for (Queue* queue : refusing) {
    Event refusal{.kind = EventKind::refused,
                  .lasting = terms.lasting,
                  .id = placement.id,
                  .queue = &queue->traced(),
                  .message = &message};
    context.events.record(refusal);
    // A dead letter that is refused is parked by its own queue, so this never nests.
    if (cause.kind == EventKind::arrived &&
        queue->settings().overflow == Overflow::reject_publish_dlx &&
        queue->settings().dead_letter_exchange) {
      refusal.reason = Reason::overflowed;
      placement.journaled |= dead_letter(context, *queue, message, refusal);
    }
  }
  return placement;
}

}  // namespace

// Most messages go straight into one queue, and need no lists.
Placement place(Context& context, const Publication& publication, const Targets& targets,
                Event&& cause, Placing&& terms) {
  const Time now = context.clock.now();
  Queue* const queue = targets.size() == 1 ? targets.front() : nullptr;
  if (queue == nullptr || context.cluster != nullptr || queue->is_remote() || terms.due > now ||
      queue->settings().overflow != Overflow::drop_head ||
      (publication.expendable && queue->spares_itself())) {
    return place_anywhere(context, publication, targets, cause, terms);
  }
  Slot destination;
  queue->address(destination, publication, now);
  const TracedQueue* traced = &queue->traced();
  terms.queues = {&traced, 1};
  terms.part = Part::waiting;
  Placement placement = store(context, publication, {&destination, 1}, cause, terms);
  tell_queue(context, *queue, destination.expires, placement);
  ++context.enqueued_since_run;
  return placement;
}

Successor::Successor(const Message& before, MessageId id, Keeps keeps) : message_(before) {
  using namespace annotation;
  if (keeps == Keeps::everything) {
    annotations_ = TableWriter(before.annotations, {origin});
  } else {
    const Bytes attempts = keeps == Keeps::attempts ? origin : retries;
    annotations_ = TableWriter(before.annotations, {origin, attempts, cause, since, expires,
                                                    filter_keys, unless_outdated});
  }
  annotations_.integer(origin, static_cast<int64_t>(origin_of(before, id)));
}

Placement put_in_line(Context& context, Queue& queue, const Message& message, Event&& cause) {
  const Publication publication(message);
  Slot destination{};
  queue.address(destination, publication, context.clock.now());
  if (message.annotations.find(annotation::retries)) {
    destination.priority += destination.priority < UINT8_MAX ? 1 : 0;
    const auto expires = message.annotations[annotation::expires].integer();
    destination.expires = expires ? Time(Duration(*expires)) : storage::never;
  }
  const Placement placement =
      put_in(context, queue, publication, Part::waiting, destination, cause);
  // One that ran out of time while it was put off gets no last chance.
  const bool is_spent = destination.expires <= context.clock.now() &&
                        message.annotations.find(annotation::expires).has_value();
  queue.accept(is_spent ? MessageId{} : placement.id, destination.expires);
  return placement;
}

Placement put_off(Context& context, Queue& queue, const Message& message, Time due, Event&& cause) {
  queue.activate();
  return put_in(context, queue, Publication(message), Part::delayed,
                among_delayed(queue, due, context.clock.now()), cause);
}

Placement park(Context& context, Queue& queue, Successor& successor, Bytes why, Event&& cause,
               Bytes group) {
  successor.annotations()
      .text(annotation::cause, why)
      .integer(annotation::since, milliseconds_of(context.clock.now()));
  cause.kind = EventKind::parked;
  return put_in(context, queue, Publication(successor.message()), Part::parked,
                {&queue.index(Part::parked), storage::never,
                 queue.lane_for_cause(group.empty() ? why : group)},
                cause);
}

Placement park_arrival(Context& context, Queue& queue, const Message& message, Bytes why,
                       Event&& cause) {
  TableWriter annotations(message.annotations, {annotation::filter_keys});
  annotations.text(annotation::cause, why)
      .integer(annotation::since, milliseconds_of(context.clock.now()));
  Message parked = message;
  parked.annotations = annotations.view();
  return put_in(context, queue, Publication(parked), Part::parked,
                {&queue.index(Part::parked), storage::never, queue.lane_for_cause(why)}, cause);
}

void put_back(Context& context, Queue& queue, const Message& message, Part part,
              const storage::Entry& before, Event&& cause) {
  put_in(context, queue, Publication(message), part,
         {&queue.index(part), before.expires(), static_cast<uint8_t>(before.priority)}, cause);
}

Placement keep_original(Context& context, Queue& queue, const Message& message, Event&& cause) {
  return put_in(context, queue, Publication(message), Part::original,
                {&queue.index(Part::original), storage::never, 0}, cause);
}

}  // namespace waybill::engine
