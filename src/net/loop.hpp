// The event loop, its listeners and its worker threads. A turn handles all that is ready, lets the
// engine catch up, and then sends one buffer a connection. One thread makes it and calls it.
#pragma once

#include <vector>

#include "base/error.hpp"
#include "base/workers.hpp"
#include "net/proxy_header.hpp"
#include "net/stream.hpp"

namespace waybill::net {

class Reactor;
class TlsClient;
class TlsContext;

// A port, and what a connection to it goes through before its protocol starts.
struct Entrance {
  Address address;
  ProtocolFactory factory;
  std::vector<Network> proxies;     // these must send a PROXY header, and no others may
  const TlsContext* tls = nullptr;  // to last until shut_down()
  Duration patience = 10s;          // for that header and the TLS handshake together
};

// An HTTP proxy that takes CONNECT.
struct Tunnel {
  std::string host;
  uint16_t port = 0;
  std::string user;  // empty: no login
  std::string password;
};

// Where a connection goes, and what it goes through before its protocol starts.
struct Destination {
  std::string host;  // an ASCII name, or a numeric address without brackets
  uint16_t port = 0;
  std::shared_ptr<const TlsClient> tls;  // null: none
  std::optional<Tunnel> proxy;
  Duration patience = 10s;  // for the name, the connection, the proxy and TLS together
};

// A connection in the making. Destroying it gives that up, and leaves one that is made alone.
class Attempt {
 public:
  virtual ~Attempt() = default;
};

// Fails unless the text is a numeric IPv4 or IPv6 address.
Result<bool> is_loopback(const std::string& host);

class Loop {
 public:
  Loop();
  ~Loop();

  Clock& clock();
  Workers& workers();

  // The hook returns whether it has more to do at once.
  void on_turn_end(std::function<bool()> hook);
  void on_signal(int signal, const std::function<void()>& handler);

  // None opens unless all can be bound. Once the first takes connections, they all do.
  Result<> listen(std::vector<Entrance> entrances);

  // Calls either the factory or `failed`, once and later. Both may destroy the attempt, which must
  // not outlive the loop. The connection is then one of the loop's, like any that it accepted.
  [[nodiscard]] std::unique_ptr<Attempt> connect(Destination destination, ProtocolFactory factory,
                                                 std::function<void(Error)> failed);

  // Until stop().
  void run();
  void stop();

  // Clients are those that were accepted, or unpacked as such.
  enum class Which : uint8_t { all, clients };

  // Closes the listeners, and has the protocols say goodbye.
  void stop_connections(Which which = Which::all);
  void abort_connections(Which which = Which::all);
  size_t connection_count(Which which = Which::all) const;

  // Ends the connections, and waits for the jobs that workers have begun. No other job is run.
  void shut_down();

 private:
  std::unique_ptr<Reactor> reactor_;
};

}  // namespace waybill::net
