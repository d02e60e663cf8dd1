#include "net/loop.hpp"

#include "net/socket.hpp"

namespace waybill::net {

Result<bool> is_loopback(const std::string& host) {
  boost::system::error_code error;
  const auto address = boost::asio::ip::make_address(host, error);
  if (error) {
    return fail(Errc::malformed,
                "'{}' is not an IP address such as 127.0.0.1, 0.0.0.0 or ::", host);
  }
  return address.is_loopback();
}

Loop::Loop() : reactor_(std::make_unique<Reactor>()) {}

Loop::~Loop() = default;

Clock& Loop::clock() {
  return reactor_->clock;
}

Workers& Loop::workers() {
  return *reactor_;
}

void Loop::on_turn_end(std::function<bool()> hook) {
  reactor_->turn_hook = std::move(hook);
}

void Loop::on_signal(int signal, const std::function<void()>& handler) {
  reactor_->on_signal(signal, handler);
}

Result<> Loop::listen(std::vector<Entrance> entrances) {
  return reactor_->listen(std::move(entrances));
}

void Loop::run() {
  reactor_->run();
}

void Loop::stop() {
  reactor_->io.stop();
}

void Loop::stop_connections(Which which) {
  reactor_->is_stopping |= which == Which::all;
  reactor_->close_listeners();
  for (Socket& socket : reactor_->sockets) {
    if (socket.is_among(which)) {
      socket.stop();
    }
  }
}

void Loop::abort_connections(Which which) {
  for (Socket& socket : reactor_->sockets) {
    if (socket.is_among(which)) {
      socket.abort();
    }
  }
}

size_t Loop::connection_count(Which which) const {
  const auto counts = [&](const Socket& socket) { return socket.is_among(which); };
  return which == Which::all ? reactor_->socket_count
                             : std::ranges::count_if(reactor_->sockets, counts);
}

void Loop::shut_down() {
  reactor_->shut_down();
}

}  // namespace waybill::net
