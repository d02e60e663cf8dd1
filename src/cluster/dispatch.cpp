#include "cluster/dispatch.hpp"

#include "cluster/parcel.hpp"
#include "engine/queue.hpp"

namespace waybill::cluster {

// For a front's unroutable messages: the nearest journal that is there.
Peer& Dispatch::keeper_of_journeys() const {
  return **std::ranges::max_element(peers_, {}, [](const auto& peer) {
    return std::pair(peer->takes_work(), peer->node().empty());
  });
}

// Every forwarded message comes through here, so the field is written by hand.
Message Dispatch::with_origin(const Message& message, MessageId id) {
  if (message.annotations.find(annotation::origin)) {
    return message;
  }
  annotations_.clear();
  Writer(annotations_)
      .values(static_cast<uint8_t>(annotation::origin.size()))
      .raw(annotation::origin)
      .values('l', std::byteswap(std::to_underlying(id)))
      .raw(message.annotations.bytes());
  Message marked = message;
  marked.annotations = Table(annotations_.view());
  return marked;
}

engine::Homes Dispatch::forward(const engine::Publication& publication,
                                const engine::Targets& queues, const Event& cause,
                                const Placing& placing) {
  const auto bit_of = [](Home home) { return engine::Homes{1} << std::to_underlying(home); };
  engine::Homes homes = queues.empty() ? bit_of(keeper_of_journeys().home()) : 0;
  for (const engine::Queue* queue : queues) {
    homes |= bit_of(queue->home());
  }
  const bool persistent = publication.properties().persistent();
  const bool is_first = cause.kind == EventKind::arrived;
  const Message message = with_origin(publication.message(), placing.id);
  for (engine::Homes left = homes; left != 0; left &= left - 1) {
    Peer& peer = *peers_[std::countr_zero(left)];
    const Passage passage{peer.node()};
    route_.clear();
    Writer route(route_);
    route.text(placing.host).text(is_first ? cause.user : Bytes());
    for (const engine::Queue* queue : queues) {
      if (queue->home() == peer.home()) {
        route.values(queue->id());
        context_.events.record({.kind = EventKind::distributed,
                                .lasting = persistent,
                                .id = placing.id,
                                .queue = &queue->traced(),
                                .message = &publication.message(),
                                .passage = &passage});
      }
    }
    constexpr size_t fixed_size = sizeof(ParcelKind) + sizeof(Marks) + sizeof(Time) + 4;
    char* to = peer.outbox().add(fixed_size + route_.size() + message.encoded_size(), persistent);
    to = put(to, is_first ? ParcelKind::published : ParcelKind::moved);
    to = put(put(to, Marks::of(publication)), placing.due);
    message.encode(put_bytes(put(to, static_cast<uint32_t>(route_.size())), route_.view()));
  }
  return homes;
}

void Dispatch::withdraw(Bytes keys) {
  char* to = peers_.front()->outbox().add(sizeof(ParcelKind) + keys.size(), true);
  put_bytes(put(to, ParcelKind::withdrawal), keys);
}

}  // namespace waybill::cluster
