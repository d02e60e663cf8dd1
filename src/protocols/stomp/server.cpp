#include "protocols/stomp/server.hpp"

#include "protocols/stomp/connection.hpp"

namespace waybill::stomp {

Server::Server(engine::Engine& engine, const Settings& settings)
    : shared_(std::make_unique<Shared>(engine, settings)) {
  for (const std::string& name : settings.host_names) {
    shared_->machine_names.add(name);
  }
}

Server::~Server() = default;

void Server::start() {
  shared_->machine_names.discover();
}

std::unique_ptr<net::Protocol> Server::accept(net::Stream& stream) {
  return std::make_unique<Connection>(*shared_, stream);
}

}  // namespace waybill::stomp
