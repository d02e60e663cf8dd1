// Puts a routed message into its queues. The engine's thread only.
#pragma once

#include "engine/context.hpp"
#include "engine/publication.hpp"

namespace waybill::engine {

struct Placement {
  bool accepted = false;  // by some queue
  bool refused = false;   // by some queue that is full
  bool journaled = false;
  Queue* lagging = nullptr;  // one that is past the backlog limit although it has consumers
};

// `cause` is recorded for the message: its arrival, or the dead-lettering of its predecessor.
Placement place(Context& context, const Publication& publication, const Targets& targets,
                Event&& cause);

// Keeps the message with the queue, out of its consumers' sight. Returns whether it is journaled.
bool park(Context& context, Queue& queue, MessageId predecessor, const Message& message,
          bool persistent);

}  // namespace waybill::engine
