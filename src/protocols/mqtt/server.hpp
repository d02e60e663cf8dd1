// MQTT. The engine's thread only.
#pragma once

#include "engine/engine.hpp"
#include "net/stream.hpp"

namespace waybill::mqtt {

struct Settings {
  Duration handshake_timeout = 10s;
};

// What all connections share. It is made before the engine recovers, and must outlive them.
class Server {
 public:
  Server(engine::Engine& engine, const Settings& settings);
  ~Server();

  // After recovery, before the first connection.
  void start();
  std::unique_ptr<net::Protocol> accept(net::Stream& stream);
};

}  // namespace waybill::mqtt
