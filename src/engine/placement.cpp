#include "engine/placement.hpp"

#include "engine/queue.hpp"

namespace waybill::engine {
namespace {

using Destinations = boost::container::small_vector<storage::Store::Destination, 4>;

storage::Store::Appended append(Context& context, const Destinations& destinations,
                                const Message& message, bool persistent) {
  const auto appended =
      context.store.append({destinations.data(), destinations.size()}, persistent,
                           message.encoded_size(), static_cast<uint32_t>(message.body.size()));
  message.encode(appended.message);
  return appended;
}

}  // namespace

Placement place(Context& context, const Publication& publication, const Targets& targets,
                Event&& cause) {
  const Message& message = publication.message();
  const Time now = context.clock.now();
  Destinations destinations;
  destinations.reserve(targets.size());
  Targets refusing;
  for (Queue* queue : targets) {
    if (queue->refuses(message.body.size())) [[unlikely]] {
      refusing.push_back(queue);
    } else {
      queue->address(destinations.emplace_back(), publication, now);
    }
  }

  Placement placement{.accepted = !destinations.empty(), .refused = !refusing.empty()};
  MessageId id{};
  if (placement.accepted) [[likely]] {
    const auto appended =
        append(context, destinations, message, publication.properties().persistent());
    id = appended.id;
    placement.journaled = appended.journaled;
  } else {
    id = context.store.take_id();
  }
  const bool is_arrival = cause.kind == EventKind::arrived;
  (is_arrival ? cause.id : cause.successor) = id;
  cause.message = &message;
  context.events.record(cause);
  if (targets.empty()) [[unlikely]] {
    context.events.record({.kind = EventKind::unroutable, .id = id});
  }

  const uint64_t backlog_limit = context.settings.backlog_limit;
  for (const auto& destination : destinations) {
    Queue& queue = Queue::of(*destination.index);
    queue.accept(id, destination.expires);
    if (backlog_limit > 0 && queue.size() > backlog_limit && queue.consumer_count() > 0) {
      placement.lagging = &queue;
    }
  }
  context.enqueued_since_run += destinations.size();

  for (Queue* queue : refusing) {
    context.events.record({.kind = EventKind::refused, .id = id, .queue = queue->name()});
    // A dead letter that is refused is parked by its own queue, so this never nests.
    if (is_arrival && queue->settings().overflow == Overflow::reject_publish_dlx &&
        queue->settings().dead_letter_exchange) {
      placement.journaled |= dead_letter(context, *queue, id, message, DeathReason::maxlen);
    }
  }
  return placement;
}

bool park(Context& context, Queue& queue, MessageId predecessor, const Message& message,
          bool persistent) {
  const Destinations parked{{&queue.index(Queue::Role::parked), storage::never, 0}};
  const auto appended = append(context, parked, message, persistent);
  context.events.record({.kind = EventKind::parked,
                         .id = predecessor,
                         .queue = queue.name(),
                         .message = &message,
                         .successor = appended.id});
  return appended.journaled;
}

}  // namespace waybill::engine
