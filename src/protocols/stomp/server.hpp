// STOMP 1.0 to 1.2, with the destinations of RabbitMQ and Artemis. The engine's thread only.
#pragma once

#include "engine/engine.hpp"
#include "net/stream.hpp"

namespace waybill::stomp {

struct Settings {
  Duration handshake_timeout = 10s;
  // More names of this machine, which as `host` mean the default virtual host.
  std::vector<std::string> host_names;
};

// It is made before the engine recovers, and must outlive its connections.
class Server {
 public:
  // What all connections share.
  struct Shared;

  Server(engine::Engine& engine, const Settings& settings);
  ~Server();

  // After recovery, before the first connection.
  void start();
  std::unique_ptr<net::Protocol> accept(net::Stream& stream);

 private:
  std::unique_ptr<Shared> shared_;
};

}  // namespace waybill::stomp
