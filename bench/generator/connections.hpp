// All of a run's connections, and the loop that moves their bytes. One thread owns it.
#pragma once

#include <memory>
#include <span>
#include <stdexcept>
#include <vector>

#include "generator/client.hpp"
#include "generator/usage.hpp"

namespace bench {

struct ConnectionLost : std::runtime_error {
  ConnectionLost() : std::runtime_error("the broker dropped a connection") {}
};

using Clients = std::vector<Client*>;

class Connections {
 public:
  Connections(const Options& options, Ledger& ledger, MemoryWatch& memory)
      : options_(options), ledger_(ledger), memory_(memory) {}

  // Connects and logs in. The clients live as long as this object.
  Clients open(Role role, uint64_t count);
  void close(const Clients& clients);

  // Returns when these clients have all the replies that they asked for.
  void await(std::span<Client* const> clients, const char* activity);

  // Waits for input up to the timeout, and handles it.
  void pump(uint64_t timeout_ns);
  void pump_for(double seconds);

  static void flush(Client& client);

 private:
  static constexpr uint64_t heartbeat_interval_ns = 20 * second_ns;  // of the 60 agreed

  Client* connect(Role role, uint64_t index);
  void read(Client& client);
  void send_heartbeats();

  const Options& options_;
  Ledger& ledger_;
  MemoryWatch& memory_;
  int epoll_ = epoll_create1(0);
  std::vector<std::unique_ptr<Client>> clients_;
  uint64_t next_heartbeat_ns_ = clock_ns() + heartbeat_interval_ns;
};

}  // namespace bench
