#include "protocols/amqp1/transactions.hpp"

#include "protocols/amqp1/outlet.hpp"

namespace waybill::amqp1 {

Condition Transactions::unknown() {
  return {condition::unknown_transaction, "no transaction with this id is open on the connection"};
}

std::optional<Verdict> Transactions::control(const Endpoint& coordinator, const Value& request) {
  if (request.described() == Descriptor::declare) {
    return declare(coordinator, request);
  }
  if (request.described() == Descriptor::discharge) {
    return discharge(request);
  }
  return Verdict::rejection(
      Condition::of({Errc::malformed, "a coordinator takes only declare and discharge"}));
}

Verdict Transactions::declare(const Endpoint& coordinator, const Value& request) {
  if (!Items(request).next().is_null()) {
    return Verdict::rejection(
        Condition::of({Errc::not_implemented, "distributed (XA) transactions are not supported"}));
  }
  if (open_.size() >= most) {
    return Verdict::rejection(
        {condition::limit_exceeded,
         fmt::format("this connection has {} open transactions already", most)});
  }
  if (auto room = wire_.check_room_for_channel(); !room) {
    return Verdict::rejection(Condition::of(std::move(room.error())));
  }
  const std::string id = std::to_string(++last_id_);
  open_.emplace(id, std::make_unique<Open>(wire_, coordinator));
  return {.state = Descriptor::declared, .transaction = id};
}

std::optional<Verdict> Transactions::discharge(const Value& request) {
  const auto [id, fails] = fields_of<2>(request);
  Open* transaction = find(id.data);
  if (transaction == nullptr) {
    return Verdict::rejection(unknown());
  }
  Verdict verdict;
  if (!fails.is_true()) {
    wire_.context().run_queues();
    const Result<Step> step = protocols::or_wait(transaction->work.commit());
    if (step == Step::wait) {
      return std::nullopt;
    }
    if (!step) {
      verdict = Verdict::rejection({condition::rolled_back, step.error().text});
    }
  }
  conclude(std::string(id.data), !fails.is_true() && !verdict.why);
  return verdict;
}

void Transactions::conclude(const std::string& id, bool is_committed) {
  const std::unique_ptr<Open> transaction = std::move(open_.at(id));
  open_.erase(id);
  if (!is_committed) {
    transaction->work.rollback(engine::Outcome::release);
  } else if (!transaction->unsettled.empty()) {
    wire_.hold_receipt();  // these settlements say that it is done
  }
  for (const auto& [outlet, delivery] : transaction->unsettled) {
    outlet->conclude(delivery, is_committed ? Descriptor::none : Descriptor::released);
  }
}

void Transactions::roll_back_those_of(const Endpoint& coordinator) {
  for (const std::string& id : keys_of(open_)) {
    if (open_.at(id)->coordinator == &coordinator) {
      conclude(id, false);
    }
  }
}

}  // namespace waybill::amqp1
