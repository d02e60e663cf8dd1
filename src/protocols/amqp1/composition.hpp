// A stored message in sections. One that came over AMQP 1.0 gets its own bytes back, but for what
// has been changed since, as by the bus, a dead letter or an operator. Any thread.
#pragma once

#include "engine/session.hpp"
#include "protocols/amqp1/sections.hpp"

namespace waybill::amqp1 {

// The payload is these one after another. They lie in `room` and in the delivery.
using Pieces = std::array<Bytes, 3>;

Pieces compose(const engine::Delivery& delivery, Time now, bool is_for_jms, Buffer& room);

}  // namespace waybill::amqp1
