// An input is two bytes of staging, and then what a client sends.
#include "fuzz/amqp_conversation.hpp"
#include "fuzz/amqp_harness.hpp"
#include "protocols/amqp/decoder.hpp"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

// Changing bytes alone seldom makes a whole frame, let alone a publish.
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size,
                                          unsigned seed) {
  using namespace waybill;
  constexpr size_t staging_size = 2;
  fakes::Chance chance(seed);
  if (size < staging_size || chance.one_in(2)) {
    return LLVMFuzzerMutate(data, size, max_size);
  }
  char* const start = reinterpret_cast<char*>(data) + staging_size;
  const Bytes frames(start, size - staging_size);
  const std::string made = amqp::next_frame(frames, amqp::least_frame_max)
                               ? fuzz::mutated(frames, chance)
                               : fuzz::valid_conversation();
  return staging_size + made.copy(start, max_size - staging_size);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace waybill;
  using namespace waybill::fuzz;
  return fuzz_with(data, size, [](Bytes bytes, const Staging& staging) -> Result<> {
    WAYBILL_TRY(converse(bytes, staging));
    return {};
  });
}
