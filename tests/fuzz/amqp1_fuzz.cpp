// An input is two bytes of staging, and then a script of amqp1_harness.hpp.
#include "fuzz/amqp1_harness.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace waybill;
  return fuzz::fuzz_with(data, size, [](Bytes script, const fuzz::Staging& staging) -> Result<> {
    WAYBILL_TRY(fuzz::converse_in_amqp1(script, staging));
    return {};
  });
}
