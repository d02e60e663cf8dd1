#include "simulation/participant.hpp"

namespace waybill::simulation {

Participant::Participant(fakes::FakeMachine& machine, Model& model, Witness& witness,
                         bool transactional)
    : machine_(machine),
      model_(model),
      witness_(witness),
      is_transactional_(transactional),
      client_(machine.engine().context(), machine.host(),
              {std::make_shared<engine::User>(engine::User{.unrestricted = true})}, *this) {
  begin_session();
}

void Participant::begin_session() {
  session_ = std::make_unique<engine::Session>(client_, *this);
  if (is_transactional_) {
    session_->start_transactions();
  }
}

void Participant::end_session() {
  witness_.is_releasing = true;
  session_.reset();
  witness_.is_releasing = false;
  open_tags_.clear();
  uncommitted_tags_.clear();
  uncommitted_.clear();
  screened_.reset();
}

void Participant::time_out(engine::Session& /*session*/, const Error& /*why*/) {
  end_session();
  begin_session();
}

std::vector<std::string> Participant::targets_of(const Outgoing& outgoing) {
  std::vector<std::string> queues = model_.queues();
  std::erase_if(queues, [&](const std::string& queue) {
    return model_.is_erased(queue) ||
           (outgoing.to_all ? queue == graveyard : queue != outgoing.routing_key);
  });
  return queues;
}

bool Participant::publish(const Outgoing& outgoing) {
  return finish_publishing() && send(outgoing);
}

bool Participant::send(const Outgoing& outgoing) {
  if (client_.admit(outgoing.size) != engine::Hindrance::none) {
    return false;
  }
  Witness::Expected expected{outgoing.stay, targets_of(outgoing)};
  Model::Stay& stay = expected.stay;
  stay.due = machine_.clock.now() + outgoing.delay;
  const std::string body = make_body(stay.serial, outgoing.size);
  const std::string priority(1, static_cast<char>(stay.priority));
  const std::string expiration = std::to_string(stay.ttl.value_or(0s).count());
  TableWriter headers;
  if (outgoing.delay > 0ms) {
    headers.integer(engine::instruction::delay, outgoing.delay.count());
  }
  if (stay.filtered) {
    headers.text(engine::instruction::duplicate_id, std::to_string(stay.serial));
  }
  Properties properties;
  properties.set(Property::delivery_mode, stay.persistent ? "\2" : "\1");
  properties.set(Property::priority, priority);
  if (stay.ttl) {
    properties.set(Property::expiration, expiration);
  }
  if (!headers.view().empty()) {
    properties.set(Property::headers, headers.bytes());
  }
  const std::string encoded = properties.encode();
  const Message message{outgoing.to_all ? everyone : Bytes(),
                        outgoing.routing_key,
                        encoded,
                        body,
                        {},
                        machine_.clock.now()};
  engine::Publication publication;
  require(publication.take(message).has_value(), "a message is malformed");

  auto& expectations = is_transactional_ ? uncommitted_ : witness_.expected;
  expectations.push_back(std::move(expected));
  const auto published = session_->publish(publication, false);
  require(published.has_value(), "a publish is refused");
  if (published->waits) {
    expectations.pop_back();
    screened_ = outgoing;
    is_resumed_ = false;
  }
  require(witness_.expected.empty(), "a publish leaves no event");
  require(!witness_.take_need_to_sync() || published->journaled, "a confirm needs no sync");
  return !published->waits;
}

bool Participant::finish_publishing() {
  if (screened_ && std::exchange(is_resumed_, false) && send(*screened_)) {
    screened_.reset();
  }
  return !screened_;
}

bool Participant::get(engine::Queue& queue, bool acknowledges) {
  get_acknowledges_ = acknowledges;
  const bool nothing = session_->get(queue, acknowledges) == engine::Session::Got::nothing;
  if (nothing) {
    model_.found_empty(queue.name());
  }
  return nothing;
}

void Participant::consume(engine::Queue& queue) {
  fakes::Chance& chance = machine_.chance;
  const std::string tag = std::to_string(consumers_++);
  const engine::Session::Subscription subscription{
      .tag = tag,
      .acknowledges = !chance.one_in(6),
      .prefetch = static_cast<uint32_t>(chance.between(1, 30))};
  require(session_->consume(queue, subscription).has_value(), "a consumer is refused");
}

void Participant::cancel() {
  session_->cancel(std::to_string(machine_.chance.below(consumers_ + 1)));
}

void Participant::settle() {
  using engine::Outcome;
  if (open_tags_.empty()) {
    return;
  }
  fakes::Chance& chance = machine_.chance;
  constexpr std::array outcomes{Outcome::acknowledge, Outcome::acknowledge, Outcome::acknowledge,
                                Outcome::requeue, Outcome::reject};
  std::ranges::sort(open_tags_);
  const auto last = open_tags_.begin() + chance.below(open_tags_.size());
  const bool and_earlier = chance.one_in(2);
  const auto first = and_earlier ? open_tags_.begin() : last;
  const uint64_t tag = *last;
  uncommitted_tags_.insert(uncommitted_tags_.end(), first, last + 1);
  open_tags_.erase(first, last + 1);
  require(session_->settle(tag, and_earlier, chance.pick(outcomes)).has_value(),
          "a tag is unknown");
}

void Participant::refuse(engine::Queue& queue) {
  const size_t held = open_tags_.size();
  get(queue, true);
  if (open_tags_.size() > held) {
    const uint64_t tag = open_tags_.back();
    open_tags_.pop_back();
    uncommitted_tags_.push_back(tag);
    require(session_->settle(tag, false, engine::Outcome::reject).has_value(), "a tag is unknown");
  }
}

void Participant::end_transaction(bool commits) {
  const size_t bytes = commits ? session_->uncommitted_bytes() : 0;
  if (!session_->is_transactional() ||
      (bytes > 0 && client_.admit(bytes) != engine::Hindrance::none)) {
    return;
  }
  const auto tags = std::exchange(uncommitted_tags_, {});
  auto publishes = std::exchange(uncommitted_, {});
  if (commits) {
    witness_.begin_commit(std::move(publishes));
    const auto journaled = session_->commit();
    require(journaled.has_value(), "a commit is refused");
    require(!witness_.take_need_to_sync() || *journaled, "a commit needs no sync");
    witness_.end_commit();
  } else {
    require(session_->rollback().has_value(), "a rollback is refused");
    open_tags_.insert(open_tags_.end(), tags.begin(), tags.end());
  }
}

void Participant::deliver(const engine::Consumer& consumer, const engine::Delivery& delivery) {
  receive(delivery, consumer.acknowledges);
}

void Participant::deliver_got(const engine::Delivery& delivery, uint64_t /*remaining*/) {
  receive(delivery, get_acknowledges_);
}

void Participant::receive(const engine::Delivery& delivery, bool acknowledges) {
  witness_.saw_delivery(delivery.message, delivery.redelivered);
  if (acknowledges) {
    open_tags_.push_back(delivery.tag);
  }
}

}  // namespace waybill::simulation
