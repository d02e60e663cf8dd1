// Plays a script to real MQTT connections, on a fresh fake machine. Most of its bytes stand for
// whole packets, so even random ones log in, subscribe, publish and acknowledge.
#pragma once

#include <array>

#include "fuzz/staging.hpp"

namespace waybill::fuzz {

// How many packets of each type the broker sent.
using MqttTally = std::array<size_t, 16>;

// Fails if a client gets anything but well-formed packets, or if the broker cannot start again on
// what it stored.
Result<MqttTally> converse_in_mqtt(Bytes script, const Staging& staging);

}  // namespace waybill::fuzz
