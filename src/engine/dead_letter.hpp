// Sends a message that a queue has shed to the queue's dead-letter exchange, with the history that
// RabbitMQ records. One that cannot go there is parked. The engine's thread only.
#pragma once

#include "engine/context.hpp"

namespace waybill::engine {

enum class DeathReason : uint8_t { rejected, expired, maxlen };

EventKind event_for(DeathReason reason);

// The queue must have a dead-letter exchange. Returns whether the journal took a copy.
bool dead_letter(Context& context, Queue& queue, MessageId id, const Message& message,
                 DeathReason reason);

}  // namespace waybill::engine
