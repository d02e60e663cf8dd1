// An input is two bytes of staging, and then what a client sends, with single bytes for its words.
#include "fuzz/stomp_harness.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace waybill;
  using namespace waybill::fuzz;
  return fuzz_with(data, size, [](Bytes bytes, const Staging& staging) -> Result<> {
    WAYBILL_TRY(converse_in_stomp(expand_stomp_words(bytes), staging));
    return {};
  });
}
