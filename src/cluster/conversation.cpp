#include "cluster/conversation.hpp"

namespace waybill::cluster {

using engine::Outcome;

Conversation::Conversation(Switchboard& board, Caller& caller, engine::Session& session)
    : board_(board), caller_(caller), session_(session), id_(board.next_conversation++) {
  board.conversations[id_] = this;
}

Conversation::~Conversation() {
  board_.conversations.erase(id_);
  caller_.abandon_question_of(*this);
  for (engine::Homes left = open_; left != 0; left &= left - 1) {
    const auto home = static_cast<Home>(std::countr_zero(left));
    board_.peer(home).frame(Type::close).values(id_, !caller_.client().context().stopping);
    caller_.note_change(home);
  }
}

Peer& Conversation::open(Home home) {
  Peer& peer = caller_.enter(home);
  if (!is_open(home)) {
    open_ |= engine::Homes{1} << std::to_underlying(home);
    peer.frame(Type::open).values(caller_.client().id(), id_, session_.details().number);
  }
  return peer;
}

void Conversation::write_consumer(Writer& fields, const engine::Consumer& consumer,
                                  const engine::Queue& queue) const {
  // One that does not acknowledge has this engine do it, so that a cancel loses nothing on the way.
  fields.values(queue.id(), id_, consumer.acknowledges ? consumer.prefetch : 0, consumer.exclusive)
      .values(consumer.is_patient, consumer.credit)
      .text(consumer.tag)
      .text(consumer.arguments);
}

void Conversation::send_window(Home home) {
  board_.peer(home).frame(Type::window).values(id_, session_.window());
}

void Conversation::send_windows() {
  for (engine::Homes left = open_; left != 0; left &= left - 1) {
    send_window(static_cast<Home>(std::countr_zero(left)));
  }
}

void Conversation::send_credit(const engine::Consumer& consumer) {
  if (const Home home = consumer.queue->home(); is_open(home)) {
    board_.peer(home).frame(Type::credit).values(id_).text(consumer.tag).values(consumer.credit);
  }
}

void Conversation::cancel(Home home, Bytes tag) {
  if (is_open(home)) {
    board_.peer(home).frame(Type::cancel).values(id_).text(tag);
    caller_.note_change(home);
  }
}

engine::Consumer* Conversation::find_consumer(Home home, Bytes tag) const {
  engine::Consumer* consumer = find_in(session_.consumers(), tag);
  return consumer != nullptr && consumer->queue->home() == home ? consumer : nullptr;
}

void Conversation::take_delivery(Home home, Reader& fields) {
  if (engine::Consumer* consumer = find_consumer(home, fields.text())) [[likely]] {
    pass_on(home, consumer, fields, consumer->acknowledges, 0);
  } else {
    send_settlement({fields.id(), home}, Outcome::unseen);
  }
}

void Conversation::take_got(Home home, Reader& fields, bool acknowledges) {
  const uint64_t remaining = fields.id();
  pass_on(home, nullptr, fields, acknowledges, remaining);
}

void Conversation::pass_on(Home home, engine::Consumer* consumer, Reader& fields, bool acknowledges,
                           uint64_t remaining) {
  const engine::Delivery delivery{.tag = fields.id(),
                                  .redelivered = fields.flag(),
                                  .message = fields.message(),
                                  .id = fields.read<MessageId>(),
                                  .earlier = fields.read<uint32_t>()};
  if (!acknowledges) {
    session_.pass_on(consumer, delivery, std::nullopt, remaining);
    send_settlement({delivery.tag, home}, Outcome::acknowledge);
    return;
  }
  if (free_slots_.empty()) {
    free_slots_.push_back(storage::HoldId{static_cast<uint32_t>(slots_.size())});
    slots_.emplace_back();
  }
  const storage::HoldId slot = free_slots_.back();
  free_slots_.pop_back();
  slots_[std::to_underlying(slot)] = {delivery.tag, home};
  session_.pass_on(consumer, delivery, slot, remaining);
}

void Conversation::take_dryness(Home home, Reader& fields) {
  engine::Consumer* consumer = find_consumer(home, fields.text());
  if (const auto grant = fields.read<uint32_t>();
      consumer != nullptr && consumer->credit.grant == grant) {
    session_.end_drain(*consumer);
  }
}

void Conversation::take_cancellation(Home home, Bytes tag) {
  if (engine::Consumer* consumer = find_consumer(home, tag)) {
    session_.lose(*consumer);
  }
}

void Conversation::settle(storage::HoldId slot, Outcome outcome, storage::Ticket gate) {
  const Slot settled = std::exchange(slots_[std::to_underlying(slot)], {});
  free_slots_.push_back(slot);
  if (settled.tag == 0) {
    if (!is_blameless(outcome) && outcome != Outcome::requeue) {
      caller_.note_void_settlement();
    }
    return;
  }
  if (!caller_.client().context().store.journal().is_synced(gate)) [[unlikely]] {
    board_.peer(settled.home).hold_until(gate);
  }
  if (outcome >= Outcome::reject) [[unlikely]] {
    caller_.note_rejection();
  }
  send_settlement(settled, outcome);
}

void Conversation::send_settlement(const Slot& slot, Outcome outcome) {
  if (is_open(slot.home)) [[likely]] {
    board_.peer(slot.home).settle(id_, slot.tag, outcome);
    caller_.note_change(slot.home);
  }
}

void Conversation::undo(Request request, Home home, Reader answer) {
  if (request == Request::consume) {
    cancel(home, answer.text());
    send_window(home);
  } else if (request == Request::get && !answer.at_end()) {
    answer.id();
    send_settlement({answer.id(), home}, Outcome::release);
  }
}

bool Conversation::lose(Home home) {
  open_ &= ~(engine::Homes{1} << std::to_underlying(home));
  bool had_deliveries = false;
  for (Slot& slot : slots_) {
    if (slot.home == home) {
      slot = {};
      had_deliveries = true;
    }
  }
  return had_deliveries && session_.is_transactional();
}

void Conversation::return_to(Home home) {
  for (const auto& [tag, consumer] : session_.consumers()) {
    if (consumer->queue->home() != home) {
      continue;
    }
    if (!is_open(home)) {
      open(home);
      send_window(home);
    }
    Frame frame = board_.peer(home).frame(Type::subscribe);
    write_consumer(frame, *consumer, *consumer->queue);
  }
}

}  // namespace waybill::cluster
