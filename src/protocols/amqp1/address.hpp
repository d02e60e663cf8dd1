// What an address names: JMS's and Artemis's names, and RabbitMQ's paths. Any thread.
#pragma once

#include "protocols/amqp1/value.hpp"
#include "protocols/jms/destination.hpp"

namespace waybill::amqp1 {

using DestinationType = jms::Destination::Type;

// By the capabilities of a terminus. Nothing if they do not say.
std::optional<DestinationType> type_offered(const Value& capabilities);
// By one of the JMS mapping's annotations.
DestinationType type_annotated(const Value& annotation);

// The type matters only to a bare name.
Result<jms::Destination> destination_at(Bytes address, DestinationType type);
// A JMS client is told the type apart, and any other in the address.
std::string address_of(const jms::Destination& destination, bool is_for_jms);

}  // namespace waybill::amqp1
