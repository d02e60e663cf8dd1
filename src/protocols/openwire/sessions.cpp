#include "protocols/openwire/sessions.hpp"

namespace waybill::openwire {
namespace {

constexpr int64_t begin_operation = 0;
constexpr int64_t commit_operation = 2;
constexpr int64_t rollback_operation = 4;
constexpr int64_t add_operation = 0;
constexpr size_t most_watchers = 16;

template <typename Map>
auto in_session(Map& map, std::optional<int64_t> session) {
  return std::ranges::subrange(map.lower_bound({session.value_or(INT64_MIN), INT64_MIN}),
                               map.upper_bound({session.value_or(INT64_MAX), INT64_MAX}));
}

template <typename Map>
void erase_session(Map& map, std::optional<int64_t> session) {
  const auto range = in_session(map, session);
  map.erase(range.begin(), range.end());
}

std::unexpected<Error> no_xa() {
  return fail(Errc::not_implemented,
              "Waybill has no XA transactions; use a transacted session, which is atomic over all "
              "its queues and topics");
}

}  // namespace

bool is_commit(const Value& command) {
  return command.type() == Type::transaction_info &&
         command[Name::transaction].type() == Type::local_transaction &&
         command[Name::operation].number == commit_operation;
}

Sessions::Sessions(Consumer::Outlet outlet, Mapper& mapper)
    : outlet_(outlet),
      wire_(outlet.wire),
      mapper_(mapper),
      inflater_(wire_.context().store.environment().workers, wire_.stream()),
      closed_producer_(wire_, mapper, inflater_) {}

Sessions::~Sessions() {
  watchers_.clear();
  outlet_.advisories.closed(wire_);
}

Result<Step> Sessions::carry_out(const Value& command) {
  if (is_message(command.type())) [[likely]] {
    return send(command);
  }
  return command.type() == Type::ack ? as_step(acknowledge(command)) : carry_out_rarely(command);
}

Result<Step> Sessions::carry_out_rarely(const Value& command) {
  wire_.context().run_queues();  // what it meets must follow from all that came before it
  Consumer* const consumer = consumer_of(command);
  switch (command.type()) {
    case Type::producer_info:
      return as_step(add_producer(command));
    case Type::consumer_info:
      return as_step(consumer != nullptr ? Result<>() : add_consumer(command));
    case Type::pull:
      return as_step(consumer != nullptr ? consumer->pull(command[Name::timeout].number)
                                         : Result<>());
    case Type::consumer_control:
      if (consumer != nullptr) {
        consumer->set_prefetch(command[Name::prefetch].number);
      }
      return Step::done;
    case Type::remove:
      remove(command[Name::object], command[Name::broker_sequence].number);
      return Step::done;
    case Type::remove_subscription:
      return as_step(jms::unsubscribe(wire_, command[Name::subscription].bytes));
    case Type::destination_info:
      return as_step(change_destination(command));
    case Type::transaction_info:
      return change_transaction(command);
    case Type::session_info:
    case Type::connection_control:
    case Type::control:
    case Type::flush:
      return Step::done;
    default:
      return fail(Errc::not_implemented, "a client may not send a command of type {}",
                  std::to_underlying(command.type()));
  }
}

Result<Step> Sessions::send(const Value& message) {
  Producer* const open = find_in(producers_, number_of(message[Name::producer]));
  Producer& producer = open != nullptr ? *open : closed_producer_;
  Result<Step> step = send_with(producer, message);
  if (step != Step::wait) {
    producer.finish(message);
  }
  return step;
}

Result<Step> Sessions::send_with(Producer& producer, const Value& message) {
  const auto found = transaction_of(message);
  WAYBILL_TRY(found);
  Transaction* const transaction = *found;
  Result<Step> step = protocols::or_wait(producer.send(message, transaction));
  if (step || transaction == nullptr) [[likely]] {
    return step;
  }
  transaction->spoil(step.error());
  // The commit tells of it, unless the client asks now.
  return message[Name::wants_response].is_set() ? step : Step::done;
}

Result<> Sessions::acknowledge(const Value& ack) {
  Consumer* const consumer = consumer_of(ack);
  if (consumer == nullptr) {
    return {};
  }
  const auto transaction = transaction_of(ack);
  WAYBILL_TRY(transaction);
  return consumer->acknowledge(ack, *transaction);
}

Result<> Sessions::add_producer(const Value& info) {
  if (producers_.size() >= most_producers) {
    return fail(Errc::not_allowed, "a connection may have {} producers", most_producers);
  }
  auto producer = std::make_unique<Producer>(wire_, mapper_, inflater_);
  WAYBILL_TRY(producer->open(info));
  producers_.try_emplace(number_of(info[Name::producer]), std::move(producer));
  return {};
}

Result<> Sessions::add_consumer(const Value& info) {
  const Value& id = info[Name::consumer];
  if (id.type() != Type::consumer_id) {
    return fail(Errc::unexpected_frame, "the consumer has no id");
  }
  if (Advisories::is_asked_for(info[Name::destination]) && watchers_.size() < most_watchers) {
    if (const auto [at, is_new] = watchers_.try_emplace(number_of(id), wire_, id); is_new) {
      outlet_.advisories.add(at->second);
    }
    return {};
  }
  if (!opening_) {
    WAYBILL_TRY(wire_.check_room_for_channel());
    opening_ = std::make_shared<Consumer>(outlet_, id);
  }
  Result<> opened = opening_->open(info);
  if (opened) {
    consumers_.emplace(number_of(id), std::move(opening_));
  } else if (opened.error().code != Errc::pending) {
    opening_.reset();
  }
  return opened;
}

void Sessions::remove(const Value& id, int64_t last_consumed) {
  const Number number = number_of(id);
  if (id.type() == Type::producer_id) {
    producers_.erase(number);
  } else if (id.type() == Type::session_id) {
    erase_session(producers_, number.first);
    erase_session(watchers_, number.first);
    remove_consumers(last_consumed, number.first);
  } else if (const auto consumer = consumers_.extract(number)) {
    consumer.mapped()->remove(last_consumed);
  } else {
    watchers_.erase(number);
  }
}

void Sessions::remove_consumers(int64_t last_consumed, std::optional<int64_t> session) {
  // All stop first, so that none is sent what another gives back.
  for (const auto& [number, consumer] : in_session(consumers_, session)) {
    consumer->set_window(0);
  }
  for (const auto& [number, consumer] : in_session(consumers_, session)) {
    consumer->remove(last_consumed);
  }
  erase_session(consumers_, session);
}

Result<> Sessions::change_destination(const Value& info) {
  const auto all = read_destinations(info[Name::destination]);
  WAYBILL_TRY(all);
  const Destination& destination = all->front();
  const bool adds = info[Name::operation].number == add_operation;
  if (all->size() > 1 || !destination.is_temporary()) {
    return fail(Errc::not_implemented,
                "over OpenWire only a temporary destination can be {}; use the HTTP API",
                adds ? "declared" : "deleted");
  }
  if (!adds) {
    WAYBILL_TRY(wire_.delete_temporary(destination));
    outlet_.advisories.deleted(wire_, destination);
  } else if (!wire_.has_temporary(destination)) {
    WAYBILL_TRY(wire_.create_temporary(destination));
    outlet_.advisories.created(wire_, destination);
  }
  return {};
}

Result<Transaction*> Sessions::transaction_of(const Value& command) {
  const Value& id = command[Name::transaction];
  if (id.is_null()) [[likely]] {
    return nullptr;
  }
  if (id.type() != Type::local_transaction) {
    return no_xa();
  }
  if (Transaction* transaction = find_in(transactions_, id[Name::value].number)) {
    return transaction;
  }
  return fail(Errc::precondition_failed, "transaction {} was not begun on this connection",
              id[Name::value].number);
}

Result<Step> Sessions::change_transaction(const Value& info) {
  const int64_t operation = info[Name::operation].number;
  const int64_t number = info[Name::transaction][Name::value].number;
  if (info[Name::transaction].type() != Type::local_transaction ||
      (operation != begin_operation && operation != commit_operation &&
       operation != rollback_operation)) {
    return no_xa();
  }
  const auto found = transaction_of(info);
  if (!found && operation == begin_operation) {
    WAYBILL_TRY(wire_.check_room_for_channel());
    transactions_[number] =
        spare_transaction_ ? std::move(spare_transaction_) : std::make_unique<Transaction>(wire_);
  }
  if (operation == begin_operation || (!found && operation == rollback_operation)) {
    return Step::done;
  }
  WAYBILL_TRY(found);
  Transaction& transaction = **found;
  const bool commits = operation == commit_operation;
  Result<Step> step = commits ? protocols::or_wait(transaction.commit()) : Step::done;
  if (step != Step::wait) {
    if (!commits || !step) {
      transaction.rollback();  // the client delivers those messages again by itself
    }
    transaction.conclude(commits && step);
    spare_transaction_ = std::move(transactions_.extract(number).mapped());
  }
  return step;
}

}  // namespace waybill::openwire
