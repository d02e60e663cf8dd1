// An input is two bytes of staging, and then what a client sends, with single bytes for its words.
#include "base/log.hpp"
#include "fuzz/stomp_harness.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace waybill;
  set_log_level(LogLevel::off);
  ByteReader input(Bytes(reinterpret_cast<const char*>(data), size));
  const auto options = input.read<uint8_t>();
  const fuzz::Staging staging{.logs_in = options % 8 != 7,
                              .is_cramped = (options & 8) != 0,
                              .splitting = input.read<uint8_t>()};
  const auto replies = fuzz::converse_in_stomp(fuzz::expand_stomp_words(input.rest()), staging);
  if (!replies) {
    fmt::print(stderr, "{}\n", replies.error().text);
    std::abort();
  }
  return 0;
}
