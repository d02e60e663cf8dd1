// The first thing a connection sends to the relay, which answers with one byte.
#pragma once

#include <cstdint>

namespace bench {

struct RelayHello {
  uint32_t is_consumer;
  uint32_t route;
  uint32_t record_size;
  uint32_t confirm;
  uint32_t durable;
};

}  // namespace bench
