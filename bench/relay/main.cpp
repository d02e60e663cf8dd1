// relay PORT LOG_FILE: runs the yardstick on loopback until it is killed.
#include <cstdio>
#include <exception>

#include "relay/relay.hpp"

int main(int argc, char** argv) {
  try {
    if (argc != 3) {
      bench::fail("usage: relay PORT LOG_FILE");
    }
    uint64_t port = bench::number(argv[1]);
    if (port == 0 || port > UINT16_MAX) {
      bench::fail("the port must be 1 to 65535");
    }
    bench::Relay relay(static_cast<uint16_t>(port), argv[2]);
    while (true) {
      relay.turn();
    }
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
