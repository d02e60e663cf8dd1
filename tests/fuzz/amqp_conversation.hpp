// What an AMQP client might send after its login, and changes to it.
#pragma once

#include <string>

#include "base/bytes.hpp"
#include "fakes/chance.hpp"

namespace waybill::fuzz {

// It waits for no reply, so it must be valid whenever the broker acts on it.
std::string valid_conversation();

// The bytes must start with a whole frame. Most changes leave the framing whole, or little but the
// frame decoder would see them.
std::string mutated(Bytes bytes, fakes::Chance& chance);

}  // namespace waybill::fuzz
