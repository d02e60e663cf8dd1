// Between a frame's headers and a message's properties, as in RabbitMQ. Any thread.
#pragma once

#include "message/message.hpp"
#include "protocols/stomp/encoder.hpp"
#include "protocols/stomp/frame.hpp"

namespace waybill::stomp {

// Replaces what `out` has with the properties of a SEND, in their stored encoding.
Result<> encode_properties(const Frame& frame, Buffer& out);

// The headers of a MESSAGE that come from the message. None can pass for one of the broker's own.
void write_properties(FrameWriter& writer, const Message& message);

}  // namespace waybill::stomp
