// AMQP 0-9-1 as RabbitMQ speaks it. The engine's thread only.
#pragma once

#include "protocols/amqp/handshake.hpp"

namespace waybill::amqp {

// What all connections share. It must outlive them.
struct Server {
  std::unique_ptr<net::Protocol> accept(net::Stream& stream);

  engine::Engine& engine;
  const Settings settings;
  engine::Publication publication{};
};

}  // namespace waybill::amqp
