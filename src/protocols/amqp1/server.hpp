// AMQP 1.0, on the port of 0-9-1. The engine's thread only.
#pragma once

#include "base/buffer.hpp"
#include "engine/engine.hpp"
#include "net/stream.hpp"

namespace waybill::amqp1 {

struct Settings {
  Duration idle_timeout = 60s;  // as announced: a client is dead after twice as long. Zero: never.
  Duration handshake_timeout = 10s;
};

// Memory that all connections use, each only during one call.
struct Scratch {
  Buffer native;
  Buffer sections;
};

// What all connections share. It must outlive them.
struct Server {
  // `other` has the connection unless that starts with one of AMQP 1.0's protocol headers.
  std::unique_ptr<net::Protocol> accept(net::Stream& stream, std::unique_ptr<net::Protocol> other);

  engine::Engine& engine;
  const Settings settings;
  Scratch scratch{};
};

}  // namespace waybill::amqp1
