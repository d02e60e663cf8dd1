#include "protocols/openwire/server.hpp"

#include "protocols/openwire/connection.hpp"

namespace waybill::openwire {

Server::Server(engine::Engine& engine, const Settings& settings)
    : engine_(engine), settings_(settings) {}

Server::~Server() = default;

std::unique_ptr<net::Protocol> Server::accept(net::Stream& stream) {
  if (!shared_) {
    shared_ = std::make_unique<Shared>(engine_, settings_);
  }
  return std::make_unique<Connection>(*shared_, stream);
}

}  // namespace waybill::openwire
