// What a link's source asks for, in the terms of JMS. Any thread.
#pragma once

#include "protocols/amqp1/endpoint.hpp"
#include "protocols/jms/subscription.hpp"

namespace waybill::amqp1 {

struct Source {
  explicit Source(const Value& source);

  // All but `from`, which it needs.
  Result<> describe(const Attach& attach, jms::Subscription& subscription) const;

  Bytes address;
  bool is_durable;
  bool is_dynamic;
  bool copies;
  Value filters;
  Value default_outcome;
  Value capabilities;
};

// The JMS mapping tells a subscription's links apart by what follows a bar in their names.
Bytes subscription_name(Bytes link_name);

// Accepted, released and so on. Nothing for a state that is not an outcome.
std::optional<engine::Outcome> outcome_of(const Value& state);

}  // namespace waybill::amqp1
