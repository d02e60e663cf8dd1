#include "simulation/participant.hpp"

namespace waybill::simulation {

Participant::Participant(fakes::FakeMachine& machine, Model& model, Witness& witness,
                         bool transactional)
    : machine_(machine),
      model_(model),
      witness_(witness),
      client_(machine.engine().context(), machine.host(),
              {std::make_shared<engine::User>(engine::User{.unrestricted = true})}, *this),
      session_(client_, *this) {
  if (transactional) {
    session_.start_transactions();
  }
}

bool Participant::publish(const Outgoing& outgoing) {
  if (client_.admit(outgoing.size) != engine::Hindrance::none) {
    return false;
  }
  const std::string body = make_body(outgoing.serial, outgoing.size);
  const std::string priority(1, static_cast<char>(outgoing.priority));
  const std::string expiration = std::to_string(outgoing.expected.ttl.value_or(0s).count());
  Properties properties;
  properties.set(Property::delivery_mode, outgoing.persistent ? "\2" : "\1");
  properties.set(Property::priority, priority);
  if (outgoing.expected.ttl) {
    properties.set(Property::expiration, expiration);
  }
  const std::string encoded = properties.encode();
  engine::Publication publication;
  require(publication.take({outgoing.exchange, outgoing.routing_key, encoded, body}).has_value(),
          "a message is malformed");
  (session_.is_transactional() ? uncommitted_ : witness_.expected).push_back(outgoing.expected);
  require(session_.publish(publication, false).has_value(), "a publish is refused");
  return true;
}

bool Participant::get(engine::Queue& queue, bool acknowledges) {
  get_acknowledges_ = acknowledges;
  const bool nothing = session_.get(queue, acknowledges) == engine::Session::Got::nothing;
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
  require(session_.consume(queue, subscription).has_value(), "a consumer is refused");
}

void Participant::cancel() {
  session_.cancel(std::to_string(machine_.chance.below(consumers_ + 1)));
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
  require(session_.settle(tag, and_earlier, chance.pick(outcomes)).has_value(), "a tag is unknown");
}

void Participant::end_transaction(bool commits) {
  const size_t bytes = commits ? session_.uncommitted_bytes() : 0;
  if (!session_.is_transactional() ||
      (bytes > 0 && client_.admit(bytes) != engine::Hindrance::none)) {
    return;
  }
  const auto tags = std::exchange(uncommitted_tags_, {});
  auto publishes = std::exchange(uncommitted_, {});
  if (commits) {
    witness_.begin_commit(std::move(publishes));
    require(session_.commit().has_value(), "a commit is refused");
    witness_.end_commit();
  } else {
    require(session_.rollback().has_value(), "a rollback is refused");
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
  witness_.saw_delivery(delivery.message.body, delivery.redelivered);
  if (acknowledges) {
    open_tags_.push_back(delivery.tag);
  }
}

}  // namespace waybill::simulation
