// Plays a script to an AMQP 1.0 connection on a fake machine, for the fuzzer and the unit tests.
#pragma once

#include "fuzz/staging.hpp"
#include "protocols/amqp1/value.hpp"

namespace waybill::fuzz {

// A script is pairs of bytes: one of these, and a number that chooses its link and its details.
// Random bytes would seldom make a frame, and never a sequence of them.
enum class Amqp1Move : uint8_t {
  attach_sender,    // handles 0 to 3
  attach_receiver,  // handles 4 to 7
  flow,
  send,
  send_part,
  send_bytes,  // that many of the script's next bytes are the message
  control,     // of a transaction
  dispose,
  detach,
  end_and_begin,
  patch,  // the next frame gets the script's next byte at that place
  raw,    // that many of the script's next bytes are sent as they are
  count,
};

// Returns the broker's performatives. It fails if the output is anything but whole frames with well
// formed messages, or if the broker cannot start again afterwards.
Result<std::vector<amqp1::Descriptor>> converse_in_amqp1(Bytes script, const Staging& staging);

}  // namespace waybill::fuzz
