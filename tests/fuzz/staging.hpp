// What the harnesses of all protocols share: how a conversation is staged on a fresh fake machine.
#pragma once

#include <functional>

#include "base/error.hpp"
#include "fakes/fake_machine.hpp"
#include "fakes/fake_stream.hpp"

namespace waybill::fuzz {

struct Staging {
  bool logs_in = true;      // the bytes follow a login
  bool is_cramped = false;  // the storage is so small that a few messages are paged out
  uint8_t splitting = 0;    // chooses where the bytes are split
};

// The machine is not started yet.
struct Stage {
  explicit Stage(const Staging& staging);

  // Returns the broker's output. Fails if it cannot start again on what it stored.
  Result<std::string> run(const std::function<std::string()>& play);

  fakes::NoEvents events;
  fakes::FakeMachine machine;
};

// The compute worker never runs, so a wrong password costs no Argon2 and is never answered.
void settle(fakes::FakeMachine& machine, net::FakeStream& stream);

// An input is two bytes of staging, and then what `converse` takes. A failure ends the process.
int fuzz_with(const uint8_t* data, size_t size,
              const std::function<Result<>(Bytes, const Staging&)>& converse);

}  // namespace waybill::fuzz
