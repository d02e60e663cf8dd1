// Sends a message that a queue has shed to the queue's dead-letter exchange, with the history that
// RabbitMQ records. One that cannot go there is parked. The engine's thread only.
#pragma once

#include "engine/context.hpp"

namespace waybill::engine {

// The queue must have a dead-letter exchange. `cause` names the message and the reason. Returns
// whether the journal took a copy.
bool dead_letter(Context& context, Queue& queue, const Message& message, Event cause);
// The same for a queue that has no dead-letter exchange, to another queue.
bool dead_letter_to(Context& context, Queue& queue, Bytes other, const Message& message,
                    Event cause);

}  // namespace waybill::engine
