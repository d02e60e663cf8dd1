// Plays a client's bytes to a real AMQP connection, on a fresh fake machine.
#pragma once

#include <string>
#include <vector>

#include "base/error.hpp"
#include "fakes/fake_machine.hpp"
#include "fakes/fake_stream.hpp"
#include "protocols/amqp/frame.hpp"

namespace waybill::fuzz {

struct Staging {
  bool logs_in = true;      // the bytes follow login(), so channel 1 is open
  bool is_cramped = false;  // the storage is so small that a few messages are paged out
  uint8_t splitting = 0;    // chooses where the bytes are split
};

// The compute worker never runs, so a wrong password costs no Argon2 and is never answered.
void settle(fakes::FakeMachine& machine, net::FakeStream& stream);

// From the protocol header to the opening of channel 1.
std::string login();

// Returns the methods that the broker sent. Fails if its output is not whole frames, or if it
// cannot start again on what it stored.
Result<std::vector<amqp::Method>> converse(Bytes bytes, const Staging& staging);

}  // namespace waybill::fuzz
