// What a connection's sessions and links share. The engine's thread only.
#pragma once

#include "protocols/amqp1/driver.hpp"
#include "protocols/amqp1/server.hpp"
#include "protocols/jms/wire.hpp"

namespace waybill::amqp1 {

using protocols::Step;

class Wire : public jms::Wire {
 public:
  // Once the client has logged in.
  Driver& driver() { return *driver_; }
  Scratch& scratch() const { return server_.scratch; }

  // Of the messages that its links are putting together from frames.
  size_t assembling = 0;

 protected:
  Wire(Server& server, net::Stream& stream)
      : jms::Wire(server.engine, stream, server.settings.handshake_timeout), server_(server) {}

  Server& server_;
  std::unique_ptr<Driver> driver_;
};

}  // namespace waybill::amqp1
