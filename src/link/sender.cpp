#include "link/sender.hpp"

#include "base/log.hpp"

namespace waybill::link {
namespace {

constexpr Duration start_patience = 250ms;
constexpr size_t most_unsynced = 512 * kib;

// Enough for 250,000 a second over a round trip of 200 ms, or 150,000 from an adapter, which has
// less memory for them.
uint32_t window_at(const engine::Context& context) {
  return context.settings.is_edge ? 30'000 : 50'000;
}

}  // namespace

Sender::Sender(Link& link, engine::Queue& queue)
    : link_(link),
      context_(link.client().context()),
      index_(queue.index().weak_from_this()),
      start_timer_(context_.clock, [this] { start(); }) {
  session_.emplace(link.client(), static_cast<Outlet&>(*this));
  session_->is_the_bus = true;
  session_->set_window(0);
  start();
}

Sender::~Sender() {
  const bool has_queue = !session_->consumers().empty();
  session_.reset();
  if (const auto index = index_.lock(); index && has_queue) {
    engine::Queue::of(*index).set_pipelined(false);
  }
}

// A message that came back from another consumer would be behind numbers that are sent already.
void Sender::start() {
  const auto index = index_.lock();
  if (!index || !session_->consumers().empty() || link_.ending_) {
    return;
  }
  engine::Queue& queue = engine::Queue::of(*index);
  if (queue.consumer_count() == 0 && queue.count_unacknowledged() == 0 &&
      session_->consume(queue, {.tag = "link", .exclusive = true})) {
    queue.set_pipelined(true);
    return;
  }
  if (!std::exchange(has_waited_, true)) {
    log_warning("somebody else is taking the messages of '{}', so its adapter waits for them",
                queue.name());
  }
  start_timer_.start(start_patience);
}

void Sender::cancelled(const engine::Consumer& consumer) {
  consumer.queue->set_pipelined(false);
  link_.close("its system has been removed, or has another user");
}

bool Sender::has_room() const {
  return may_go_ && !waiting_ && !link_.ending_ && link_.has_room() &&
         unsynced_size_ + staged_.size() < most_unsynced;
}

bool Sender::may_send(const Message& message) const {
  Properties properties;
  ensure(properties.decode(message.properties));
  return message.exchange != kind::message ||
         std::ranges::all_of(link_.attachments_, [&](const auto& attachment) {
           return !attachment || attachment->may_send(properties);
         });
}

void Sender::deliver(const engine::Consumer& consumer, const engine::Delivery& delivery) {
  const auto lane = static_cast<uint8_t>(consumer.queue->index().front()->priority);
  unanswered_.push_back(delivery.id);
  if (may_send(delivery.message)) {
    stage({lane, delivery.id, delivery.message});
  } else {
    waiting_ = {lane, delivery.id, delivery.message.encode()};
  }
  if (!has_room()) {
    session_->set_window(0);
  }
}

void Sender::stage(Parcel parcel) {
  if (const Runs::Run* run = &link_.runs_.of(parcel.id); std::exchange(run_, run) != run) {
    begin_frame(staged_, Frame::run, run->token.size());
    staged_.append(run->token);
  }
  const TableWriter annotations = link_.side_->annotations_for(parcel.message, parcel.id);
  parcel.message.annotations = annotations.view();
  const Bytes body = parcel.message.body;
  if (parcel.id == offer_.id && offer_.size <= body.size() &&
      storage::checksum(body.substr(0, offer_.size)) == offer_.checksum) {
    parcel.skipped = offer_.size;
  }
  codec_.write(staged_, parcel);
}

// What a crash could take away here must not be known at the other end.
void Sender::burst_ended() {
  if (staged_.empty()) {
    return;
  }
  unsynced_size_ += staged_.size();
  unsynced_.push_back({context_.store.journal().demand_sync(), std::move(staged_)});
  synced();
  if (!unsynced_.empty()) {
    link_.resume();  // for a turn in which the journal starts that sync
  }
}

void Sender::synced() {
  while (!unsynced_.empty() && link_.client().is_synced(unsynced_.front().ticket)) {
    link_.write(unsynced_.front().frames.view(), true);
    unsynced_size_ -= unsynced_.front().frames.size();
    unsynced_.pop_front();
  }
  if (!unsynced_.empty()) {
    link_.client().await_sync(unsynced_.front().ticket);
  }
  session_->set_window(has_room() ? window_at(context_) : 0);
}

void Sender::review() {
  if (waiting_ && may_send(Message::decode(waiting_->message))) {
    stage({waiting_->lane, waiting_->id, Message::decode(waiting_->message)});
    waiting_.reset();
    burst_ended();
  }
  session_->set_window(has_room() ? window_at(context_) : 0);
}

Result<> Sender::take(Frame type, Bytes payload) {
  if (type == Frame::stored) {
    WAYBILL_TRY(settle(ByteReader(payload).varint()));
  } else if (type == Frame::hold) {
    rewind();
  } else {
    ByteReader offer(payload);
    offer_ = {MessageId{offer.varint()}, offer.varint(), offer.varint()};
    may_go_ = true;
  }
  review();
  return {};
}

Result<> Sender::settle(uint64_t count) {
  if (count == 0 || count > unanswered_.size()) {
    return fail(Errc::unexpected_frame, "more parcels are answered than were sent");
  }
  const auto index = link_.side_->is_hub() ? index_.lock() : nullptr;
  const Relay relay{.step = Relay::Step::stored, .time = context_.clock.now()};
  for (uint64_t number = 0; number < count; ++number) {
    if (index) {
      context_.events.record({.kind = EventKind::relayed,
                              .lasting = true,
                              .id = unanswered_.front(),
                              .queue = &engine::Queue::of(*index).traced(),
                              .user = link_.client().user_name(),
                              .relay = &relay});
    }
    unanswered_.pop_front();
  }
  answered_tag_ += count;
  return session_->settle(answered_tag_, true, engine::Outcome::pass_on);
}

// What is staged goes out all the same, since the codec has counted it.
void Sender::rewind() {
  may_go_ = false;
  waiting_.reset();
  answered_tag_ += std::exchange(unanswered_, {}).size();
  session_->set_window(0);
  session_->requeue_all();
  begin_frame(staged_, Frame::rewound, 0);
  burst_ended();
}

}  // namespace waybill::link
