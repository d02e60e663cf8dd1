// OpenWire, as ActiveMQ's Java client speaks it. The engine's thread only.
#pragma once

#include "engine/engine.hpp"
#include "net/stream.hpp"

namespace waybill::openwire {

struct Settings {
  Duration handshake_timeout = 10s;
  // Java's client connects when it is made, and logs in only when it is first used.
  Duration login_timeout = 10min;
};

// It must outlive its connections.
class Server {
 public:
  // What all connections share.
  struct Shared;

  Server(engine::Engine& engine, const Settings& settings);
  ~Server();

  std::unique_ptr<net::Protocol> accept(net::Stream& stream);

 private:
  engine::Engine& engine_;
  const Settings settings_;
  std::unique_ptr<Shared> shared_;  // from the first connection
};

}  // namespace waybill::openwire
