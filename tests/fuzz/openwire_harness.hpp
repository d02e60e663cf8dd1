// Plays a client's side of OpenWire against a broker on a fake machine.
#pragma once

#include <vector>

#include "fuzz/staging.hpp"
#include "protocols/openwire/layouts.hpp"

namespace waybill::fuzz {

// The bytes choose commands and their fields, and now and then damage a frame. Returns the types of
// the broker's commands, and fails unless those are whole.
Result<std::vector<openwire::Type>> converse_in_openwire(Bytes choices, const Staging& staging);

}  // namespace waybill::fuzz
