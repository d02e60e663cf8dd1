// For a message that is taken over from another journal's backup. The engine's thread only.
#pragma once

#include "engine/queue.hpp"

namespace waybill::engine {

// Into that part of the queue, with the lane and the expiry that it had.
void put_back(Context& context, Queue& queue, const Message& message, Part part,
              const storage::Entry& before, Event&& cause);

}  // namespace waybill::engine
