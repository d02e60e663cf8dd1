// Plays a client's bytes to a real AMQP connection, on a fresh fake machine.
#pragma once

#include <string>
#include <vector>

#include "fuzz/staging.hpp"
#include "protocols/amqp/frame.hpp"

namespace waybill::fuzz {

// From the protocol header to the opening of channel 1.
std::string login();

// Returns the methods that the broker sent. Fails if its output is not whole frames, or if it
// cannot start again on what it stored.
Result<std::vector<amqp::Method>> converse(Bytes bytes, const Staging& staging);

}  // namespace waybill::fuzz
