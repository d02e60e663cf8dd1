#include "generator/connections.hpp"

#include <array>
#include <map>

#include <fmt/core.h>

namespace bench {
namespace {

std::unique_ptr<Client> make_client(const Seat& seat) {
  static const std::map<Bytes, decltype(&make_amqp_client)> makers{
      {"amqp", make_amqp_client},         {"amqp1", make_amqp1_client},
      {"mqtt", make_mqtt_client},         {"stomp", make_stomp_client},
      {"nats", make_nats_client},         {"relay", make_relay_client},
      {"openwire", make_openwire_client},
  };
  return makers.at(seat.options.protocol)(seat);
}

void on_lost(Client& client) {
  if (!client.leaving) {
    throw ConnectionLost();
  }
  client.close();
}

}  // namespace

Clients Connections::open(Role role, uint64_t count) {
  constexpr size_t at_once = 32;  // below any listen backlog
  Clients opened;
  while (opened.size() < count) {
    size_t first = opened.size();
    while (opened.size() < std::min(count, first + at_once)) {
      opened.push_back(connect(role, opened.size()));
    }
    await(std::span(opened).subspan(first), "logging in");
  }
  return opened;
}

Client* Connections::connect(Role role, uint64_t index) {
  clients_.push_back(make_client({options_, ledger_, role, index}));
  Client* client = clients_.back().get();
  int fd = socket(AF_INET, SOCK_STREAM, 0);
  sockaddr_in address = loopback(options_.port);
  if (fd < 0 || ::connect(fd, reinterpret_cast<sockaddr*>(&address), sizeof address) != 0) {
    fail_errno("connect");
  }
  client->attach(epoll_, fd);
  if (options_.tls) {
    client->start_tls();
  }
  client->log_in();
  return client;
}

void Connections::close(const Clients& clients) {
  for (Client* client : clients) {
    client->leaving = true;
    client->log_out();
  }
  await(clients, "logging out");
  for (Client* client : clients) {
    client->close();
  }
}

void Connections::await(std::span<Client* const> clients, const char* activity) {
  for (Client* client : clients) {
    flush(*client);
  }
  for (Client* client : clients) {
    uint64_t deadline_ns = clock_ns() + to_ns(std::max(60.0, options_.patience_s));
    while (client->is_open() && (client->awaited > 0 || !client->out.empty())) {
      if (clock_ns() > deadline_ns) {
        fail(fmt::format("timed out {}", activity));
      }
      pump(10 * millisecond_ns);
    }
  }
}

void Connections::pump(uint64_t timeout_ns) {
  std::array<epoll_event, 256> events;
  timespec timeout{.tv_sec = static_cast<time_t>(timeout_ns / second_ns),
                   .tv_nsec = static_cast<long>(timeout_ns % second_ns)};
  int ready = epoll_pwait2(epoll_, events.data(), events.size(), &timeout, nullptr);
  if (ready < 0 && errno != EINTR) {
    fail_errno("epoll_pwait2");
  }
  for (const epoll_event& event :
       std::span(events).first(static_cast<size_t>(std::max(0, ready)))) {
    auto& client = static_cast<Client&>(*static_cast<Socket*>(event.data.ptr));
    if (event.events != EPOLLOUT) {
      read(client);
    }
    flush(client);
  }
  uint64_t now_ns = clock_ns();
  memory_.tick(now_ns);
  if (now_ns >= next_heartbeat_ns_) {
    next_heartbeat_ns_ = now_ns + heartbeat_interval_ns;
    send_heartbeats();
  }
}

void Connections::pump_for(double seconds) {
  uint64_t end_ns = clock_ns() + to_ns(seconds);
  while (clock_ns() < end_ns) {
    pump(10 * millisecond_ns);
  }
}

void Connections::flush(Client& client) {
  if (client.is_open() && !client.flush()) {
    on_lost(client);
  }
}

void Connections::read(Client& client) {
  if (!client.receive()) {
    on_lost(client);
  }
  ledger_.now_ns = clock_ns();
  while (!client.in.empty()) {
    size_t length = client.parse(client.in.view());
    if (length == 0) {
      break;
    }
    client.in.consume(length);
  }
}

void Connections::send_heartbeats() {
  for (const auto& client : clients_) {
    if (!client->leaving && client->awaited == 0) {
      client->heartbeat();
      flush(*client);
    }
  }
}

}  // namespace bench
