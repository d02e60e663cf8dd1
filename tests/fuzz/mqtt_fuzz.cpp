// An input is two bytes of staging, and then a script for two clients.
#include "base/log.hpp"
#include "fuzz/mqtt_harness.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace waybill;
  set_log_level(LogLevel::off);
  ByteReader input(Bytes(reinterpret_cast<const char*>(data), size));
  const auto options = input.read<uint8_t>();
  const fuzz::Staging staging{.logs_in = options % 8 != 7,
                              .is_cramped = (options & 8) != 0,
                              .splitting = input.read<uint8_t>()};
  const auto tally = fuzz::converse_in_mqtt(input.rest(), staging);
  if (!tally) {
    fmt::print(stderr, "{}\n", tally.error().text);
    std::abort();
  }
  return 0;
}
