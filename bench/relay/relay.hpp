// The least a broker could do: copy fixed-size records from producers to consumers, unparsed.
// Durable records also go to the log, with one sync a turn before they are confirmed. One thread.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "relay/ring_log.hpp"
#include "wire/relay_hello.hpp"
#include "wire/socket.hpp"

namespace bench {

class Relay {
 public:
  Relay(uint16_t port, const char* log_path);

  // Waits for input, and handles all that there is.
  void turn();

 private:
  struct Peer : Socket {
    RelayHello hello{};
    uint64_t records = 0;
  };

  void admit();
  void drop(Peer& peer);
  bool greet(Peer& peer);
  void handle(Peer& peer);
  void write(Peer& peer, Bytes bytes);
  static void confirm(Peer& peer);

  RingLog log_;
  int epoll_ = epoll_create1(0);
  int listener_ = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
  std::map<Peer*, std::unique_ptr<Peer>> peers_;
  std::map<uint32_t, std::vector<Peer*>> routes_;
  std::vector<Peer*> written_;
  std::vector<Peer*> owed_confirm_;
  std::string batch_;
};

}  // namespace bench
