// MQTT 3.1, 3.1.1 and 5. The engine's thread only.
#pragma once

#include "engine/engine.hpp"
#include "net/stream.hpp"

namespace waybill::mqtt {

struct Settings {
  // It leaves packet ids over for the deliveries of earlier connections.
  static constexpr uint16_t highest_max_in_flight = 16384;

  Duration handshake_timeout = 10s;
  uint16_t max_topic_aliases = 10;
  uint16_t max_in_flight = 1024;
  uint64_t max_subscriptions = 10'000;  // of a session
  uint64_t max_retained = 5'000'000;
};

struct Shared;

// What all connections share. It is made before the engine recovers, and must outlive them.
class Server {
 public:
  Server(engine::Engine& engine, const Settings& settings);
  ~Server();

  // After recovery, before the first connection.
  void start();
  std::unique_ptr<net::Protocol> accept(net::Stream& stream);

 private:
  std::unique_ptr<Shared> shared_;
};

}  // namespace waybill::mqtt
