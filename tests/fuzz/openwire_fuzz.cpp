// An input is two bytes of staging, and then the choices that make a client's commands.
#include "fuzz/openwire_harness.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace waybill;
  using namespace waybill::fuzz;
  return fuzz_with(data, size, [](Bytes bytes, const Staging& staging) -> Result<> {
    WAYBILL_TRY(converse_in_openwire(bytes, staging));
    return {};
  });
}
