// The headers by which a publisher asks for a later delivery. Any thread.
#pragma once

#include "engine/publication.hpp"

namespace waybill::engine {

// When the message may be delivered. No later than `now` if it asks for no delay.
Result<Time> due_time(const Publication& publication, Time now);

// As RabbitMQ's plugin does, so that a consumer which sends the message on does not delay it again.
void negate_delay(Publication& publication);

// As ActiveMQ does with its own header, for the same reason.
void remove_scheduled_delay(Publication& publication);

}  // namespace waybill::engine
