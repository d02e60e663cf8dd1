#include "protocols/mqtt/server.hpp"

#include "protocols/mqtt/connection.hpp"

namespace waybill::mqtt {

Server::Server(engine::Engine& engine, const Settings& settings)
    : shared_(std::make_unique<Shared>(engine, settings)) {}

Server::~Server() = default;

void Server::start() {
  shared_->sessions.start();
  shared_->wills.start();
}

std::unique_ptr<net::Protocol> Server::accept(net::Stream& stream) {
  return std::make_unique<Connection>(*shared_, stream);
}

}  // namespace waybill::mqtt
