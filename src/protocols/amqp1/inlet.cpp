#include "protocols/amqp1/inlet.hpp"

namespace waybill::amqp1 {
namespace {

// For the sections around a body of the largest size.
constexpr size_t room_for_properties = 128 * kib;

size_t largest_message(const Wire& wire) {
  return wire.context().settings.max_message_size + room_for_properties;
}

Verdict rejection_for(const Error& error) {
  Condition why = Condition::of(error);
  if (error.catalogued == ErrorCode::queue_full) {
    why.name = condition::limit_exceeded;
  }
  return Verdict::rejection(std::move(why));
}

}  // namespace

Result<> Inlet::prepare(const Attach& attach) {
  if (attach.target.described() == Descriptor::coordinator) {
    aim_ = Aim::coordinator;
    return {};
  }
  if (attach.target.described() != Descriptor::target) {
    return fail(Errc::command_invalid, "a link that sends needs a target");
  }
  const auto fields = fields_of<7>(attach.target);
  const Bytes address = fields[0].text();
  const Value& capabilities = fields[6];
  const bool is_dynamic = fields[4].is_true();
  if (!is_dynamic && address.empty()) {
    aim_ = Aim::by_address;
    return {};
  }
  auto destination =
      is_dynamic
          ? make_temporary(capabilities)
          : destination_at(address, type_offered(capabilities).value_or(DestinationType::queue));
  WAYBILL_TRY(destination);
  to_ = std::move(*destination);
  if (address.starts_with("/exchange/") && to_.key.empty()) {
    aim_ = Aim::by_subject;
    return {};
  }
  return sender_.prepare(to_);
}

void Inlet::add_terms(Terms& terms) const {
  terms.max_message_size = largest_message(line_);
  if (aim_ == Aim::coordinator) {
    terms.capabilities = {"amqp:local-transactions", "amqp:multi-txns-per-ssn",
                          "amqp:multi-ssns-per-txn"};
  }
}

void Inlet::start_flow() {
  line_.driver().grant(get(), window);
}

Result<> Inlet::finish(bool /*closes*/) {
  drop_parts();
  if (aim_ == Aim::coordinator) {
    transactions_.roll_back_those_of(*this);
  }
  return delete_temporary();
}

Result<std::optional<Arrival>> Inlet::take(const Frame& transfer) {
  const auto [handle, id, tag, format, settled, more, mode, state, resumes, aborted] =
      fields_of<10>(transfer.performative);
  if (!unfinished_ && id.is_null()) [[unlikely]] {
    return fail(Errc::malformed, "the first transfer of a message has no delivery-id");
  }
  Driver& driver = line_.driver();
  WAYBILL_TRY(driver.feed(transfer));
  if (driver.deliveries().size() != 1) [[unlikely]] {
    return fail(Errc::malformed, "a transfer repeats the delivery-id of the message before it");
  }
  if (!unfinished_) {
    unfinished_.emplace(this, driver.deliveries().front());
    unfinished_->has_other_format = format.uint32() != 0;
    if (Driver::credit(get()) <= 0) [[unlikely]] {
      refuse({condition::no_credit, "a message was sent with no link credit"});
    }
  }
  unfinished_->is_settled |= settled.is_true();
  if (state.described() == Descriptor::transactional_state) {
    unfinished_->transaction = Items(state).next().data;
  }
  const bool is_last = !more.is_true() || aborted.is_true();
  if (!is_last || !parts_.empty()) [[unlikely]] {
    add_part(transfer.payload);
  }
  if (!is_last) {
    return std::nullopt;
  }
  Arrival arrival = *std::exchange(unfinished_, std::nullopt);
  arrival.payload = parts_.empty() ? transfer.payload : parts_.view();
  driver.advance(get());
  ++unsettled_;
  if (aborted.is_true() || is_detached()) [[unlikely]] {
    drop_parts();
    settle(arrival.delivery, {.state = Descriptor::released});
    return std::nullopt;
  }
  return arrival;
}

void Inlet::add_part(Bytes part) {
  constexpr size_t most_interleaved = 8;
  const size_t largest = largest_message(line_);
  if (parts_.size() + part.size() > largest) {
    refuse({condition::too_large, fmt::format("a message is larger than configured max size {}",
                                              line_.context().settings.max_message_size)});
  } else if (line_.assembling + part.size() > most_interleaved * largest) {
    refuse({condition::limit_exceeded,
            fmt::format("unfinished messages on this connection take more than {} bytes",
                        most_interleaved * largest)});
  }
  if (is_detached()) {
    drop_parts();
  } else {
    parts_.append(part);
    line_.assembling += part.size();
  }
}

void Inlet::drop_parts() {
  if (parts_.capacity() > 0) [[unlikely]] {
    line_.assembling -= parts_.size();
    parts_ = {};
  }
}

std::optional<Verdict> Inlet::carry_out(const Arrival& arrival) {
  Transactions::Open* transaction = nullptr;
  if (arrival.transaction && aim_ != Aim::coordinator) {
    transaction = transactions_.find(*arrival.transaction);
    if (transaction == nullptr) {
      return Verdict::rejection(Transactions::unknown());
    }
  }
  Sections sections;
  auto read = arrival.has_other_format
                  ? fail(Errc::not_implemented, "only message-format 0 is supported")
                  : sections.read(arrival.payload);
  std::optional<Verdict> verdict;
  if (!read) [[unlikely]] {
    verdict = rejection_for(read.error());
  } else if (aim_ == Aim::coordinator) {
    // The request is the value of an amqp-value section, and has a descriptor of its own.
    const Value& body = sections.first_body;
    return transactions_.control(
        *this,
        body.encoded.empty() ? Value() : value_in(body.encoded.substr(1 + body.descriptor.size())));
  } else {
    verdict = send(sections, transaction);
  }
  if (verdict && transaction != nullptr) {
    if (verdict->why) {
      transaction->work.spoil({Errc::precondition_failed, verdict->why->description});
    } else {
      verdict->transaction = *arrival.transaction;
    }
  }
  return verdict;
}

std::optional<Verdict> Inlet::send(const Sections& sections, Transactions::Open* transaction) {
  Reading reading(sections);
  if (aim_ != Aim::fixed) {
    if (auto aimed = aim(sections, reading); !aimed) {
      return rejection_for(aimed.error());
    }
  }
  reading.complete(line_.context().clock.now(), line_.scratch().native);
  Result<Step> step = protocols::or_wait(
      sender_.send(to_, reading.content(), transaction != nullptr ? &transaction->work : nullptr));
  if (!step) [[unlikely]] {
    return rejection_for(step.error());
  }
  if (*step == Step::wait) [[unlikely]] {
    return std::nullopt;
  }
  if (transaction != nullptr) {
    return Verdict();
  }
  // As in RabbitMQ. To JMS, a topic with no subscriber is no fault.
  const bool is_returned = to_.kind == jms::Destination::Kind::exchange && !sender_.was_routed();
  return Verdict{.state = is_returned ? Descriptor::released : Descriptor::accepted};
}

Result<> Inlet::aim(const Sections& sections, const Reading& reading) {
  if (aim_ == Aim::by_subject) {
    to_.key = reading[subject].text();
    return to_.key.size() > UINT8_MAX
               ? fail(Errc::command_invalid, "as a routing key, a subject has at most 255 bytes")
               : Result<>();
  }
  const Bytes address = reading[to].text();
  const DestinationType type = type_annotated(sections.annotations[annotation::destination_type]);
  if (address.empty()) {
    return fail(Errc::command_invalid, "on a link with no address, a message needs the field 'to'");
  }
  if (address != last_address_ || type != last_type_) {
    auto destination = destination_at(address, type);
    WAYBILL_TRY(destination);
    to_ = std::move(*destination);
    last_address_ = address;
    last_type_ = type;
  }
  return {};
}

void Inlet::settle(pn_delivery_t* delivery, const Verdict& verdict) {
  Driver& driver = line_.driver();
  driver.settle(delivery, verdict);
  --unsettled_;
  if (const int used = Driver::credit(get()) + unsettled_; used <= window / 2 && !is_detached()) {
    driver.grant(get(), window - used);
  }
}

}  // namespace waybill::amqp1
