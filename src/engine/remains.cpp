#include "engine/remains.hpp"

#include "engine/screening.hpp"

namespace waybill::engine {

void Remains::take(Context& context, const TracedQueue& queue, storage::QueueIndex& index,
                   Bytes user) {
  auto remains = std::make_unique<Remains>(context, queue, index, user);
  Remains& kept = *remains;
  context.remains[&kept] = std::move(remains);
  kept.sweep();
}

Remains::Remains(Context& context, const TracedQueue& queue, storage::QueueIndex& index, Bytes user)
    : context_(context),
      host_(queue.host),
      name_(queue.name),
      user_(user),
      queue_{queue.id, host_, name_, queue.stored},
      index_(index.purge_into(*this)),
      timer_(context.clock, [this] { sweep(); }) {}

void Remains::sweep() {
  using State = storage::QueueIndex::Content::State;
  constexpr size_t slice = 2048;
  // A page that was being read during the purge tells its old index when it is there.
  Duration pause = 100ms;
  for (size_t count = 0; !context_.stopping && index_->front() != nullptr; ++count) {
    if (count == slice || context_.events.is_behind()) {
      pause = 1ms;
      break;
    }
    const auto content = index_->read(*index_->front());
    if (content.state == State::cold) {
      index_->fetch_front();
      break;
    }
    const storage::Entry entry = index_->pop();
    if (content.state == State::ready) {
      const Message message = Message::decode(content.message);
      context_.events.record({.kind = EventKind::swept,
                              .lasting = storage::in_journal(entry.position),
                              .id = entry.id,
                              .queue = &queue_,
                              .user = user_,
                              .message = &message});
      allow_resend(context_.duplicates, message, entry.id);
    }
    index_->discard(entry);
  }
  if (index_->ready().count > 0) {
    timer_.start(pause);
  } else {
    context_.remains.erase(this);
  }
}

}  // namespace waybill::engine
