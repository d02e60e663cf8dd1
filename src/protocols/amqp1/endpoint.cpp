#include "protocols/amqp1/endpoint.hpp"

#include "base/log.hpp"

namespace waybill::amqp1 {

Attach::Attach(const Frame& frame) {
  constexpr uint64_t sender_settles = 1;
  const auto fields = fields_of<14>(frame.performative);
  name = fields[0].text();
  handle = fields[1].uint32();
  is_receiver = fields[2].is_true();
  is_presettled = fields[3].bits() == sender_settles;
  source = fields[5];
  target = fields[6];
  max_message_size = fields[10].bits();
  properties = fields[13];
}

Flow::Flow(const Frame& frame) {
  const auto fields = fields_of<9>(frame.performative);
  next_incoming_id = fields[0].uint32();
  incoming_window = fields[1].uint32();
  handle = fields[4].is_null() ? std::nullopt : std::optional(fields[4].uint32());
  delivery_count = fields[5].uint32();
  credit = fields[6].uint32();
  drains = fields[8].is_true();
}

void Endpoint::answer(pn_link_t* link, const Attach& attach, const Result<>& prepared) {
  link_ = link;
  Terms terms{.is_refused = !prepared, .has_client_source = !attach.source.is_null()};
  if (prepared) {
    terms.address = temporary_ ? Bytes(temporary_->key) : Bytes();
    add_terms(terms);
  }
  line_.hold_receipt();
  line_.driver().attach(link, terms, this);
  if (prepared) {
    start_flow();
    return;
  }
  Condition why = Condition::of(prepared.error());
  if (prepared.error().code == Errc::malformed) {
    why.name = condition::invalid_field;  // as a selector with a mistake is
  }
  refuse(why);
}

void Endpoint::refuse(const Condition& why) {
  if (!is_detached_) {
    log_warning("closing an AMQP 1.0 link of {} (user '{}'): {}", line_.stream().peer().text(),
                line_.client().user_name(), why.description);
    detach(true, &why);
  }
}

void Endpoint::detach(bool closes, const Condition* why) {
  if (!std::exchange(is_detached_, true)) {
    line_.driver().detach(link_, closes, why);
  }
}

Result<jms::Destination> Endpoint::make_temporary(const Value& capabilities) {
  if (!temporary_) {
    const auto offered = type_offered(capabilities);
    const bool is_topic =
        offered == DestinationType::topic || offered == DestinationType::temporary_topic;
    auto destination = jms::Destination::named(
        is_topic ? DestinationType::temporary_topic : DestinationType::temporary_queue,
        line_.client().request_token());
    WAYBILL_TRY(destination);
    WAYBILL_TRY(line_.create_temporary(*destination));
    temporary_ = std::move(*destination);
  }
  return *temporary_;
}

Result<> Endpoint::delete_temporary() {
  if (temporary_) {
    WAYBILL_TRY(line_.delete_temporary(*temporary_));
    temporary_.reset();
  }
  return {};
}

}  // namespace waybill::amqp1
