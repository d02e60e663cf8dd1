#include "engine/remains.hpp"

#include "engine/screening.hpp"

namespace waybill::engine {

void Remains::take(Context& context, const Queue& queue, storage::QueueIndex& index, Bytes user,
                   std::span<const storage::Entry> in_flight) {
  auto remains = std::make_unique<Remains>(context, queue, index, user);
  Remains& kept = *remains;
  context.remains[&kept] = std::move(remains);
  for (const storage::Entry& entry : in_flight) {
    kept.index_->add_copy(entry);
  }
  kept.sweep();
}

bool Remains::concern_filter(const Context& context) {
  return std::ranges::any_of(context.remains,
                             [](const auto& item) { return item.second->has_filtered_; });
}

Remains::Remains(Context& context, const Queue& queue, storage::QueueIndex& index, Bytes user)
    : context_(context),
      host_(queue.traced().host),
      name_(queue.name()),
      user_(user),
      queue_{queue.id(), host_, name_, queue.is_stored()},
      index_(index.purge_into(*this)),
      has_filtered_(queue.has_filtered()),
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
      if (has_filtered_) {
        allow_resend(context_, message, entry.id);
      }
    }
    index_->discard(entry);
  }
  if (index_->ready().count > 0) {
    timer_.start(pause);
  } else {
    context_.resume_screened_clients();
    context_.remains.erase(this);
  }
}

}  // namespace waybill::engine
