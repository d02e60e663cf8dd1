// The queues that frames name or imply, declared as their headers ask and with the rights that AMQP
// would need. The engine's thread only.
#pragma once

#include "protocols/stomp/frame.hpp"
#include "protocols/stomp/wire.hpp"

namespace waybill::stomp {

// For a SEND to /queue/NAME.
Result<> declare_if_missing(Wire& wire, Bytes name, const Frame& frame);

// The queue that a SUBSCRIBE reads, with its binding if it needs one. That has the selector.
Result<engine::Queue*> queue_to_subscribe(Wire& wire, const Destination& destination,
                                          Bytes selector, const Frame& frame);

Result<engine::Queue*> declare_temporary(Wire& wire);

// Whether the frame has RabbitMQ's headers for a durable subscription.
bool is_marked_durable(const Frame& frame);
// The queue of the durable subscription that the frame names in Artemis's way, or nothing.
Result<std::string> named_subscription(const Wire& wire, const Frame& frame);

}  // namespace waybill::stomp
