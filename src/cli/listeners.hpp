// The ports that `waybill serve` listens on, with their TLS and their proxies. The event loop's
// thread only.
#pragma once

#include <atomic>

#include "cli/configuration.hpp"
#include "net/loop.hpp"

namespace waybill::cli {

// To be destroyed after the Loop's shut_down(), and before the Loop.
class Listeners {
 public:
  struct Factories {
    net::ProtocolFactory amqp;
    net::ProtocolFactory stomp;
    net::ProtocolFactory mqtt;
    net::ProtocolFactory openwire;
    net::ProtocolFactory http;
  };

  struct Open {
    std::string label;     // "AMQP 0-9-1 TLS"
    std::string protocol;  // RabbitMQ's name: "amqp/ssl"
    net::Address address;

    bool is_http() const { return protocol.starts_with("http"); }
  };

  // Checks the addresses and reads the certificates. From here on SIGHUP does not end the process.
  static Result<std::unique_ptr<Listeners>> prepare(const Configuration& configuration,
                                                    int port_offset, bool dev);
  ~Listeners();

  Result<> open(net::Loop& loop, const Factories& factories);

  const std::vector<Open>& list() const { return list_; }
  // Nothing without TLS. Any thread.
  std::optional<Time> certificate_expiry() const;

 private:
  struct Plan {
    net::ProtocolFactory Factories::* factory;
    bool secure;
    Duration patience;
    std::vector<net::Network> proxies;
  };

  void reload_certificate(const Clock& clock);

  std::vector<Open> list_;
  std::vector<Plan> plans_;  // one for each in the list
  std::optional<net::TlsContext> tls_;
  std::atomic<Time> expiry_;
  std::optional<Timer> file_watch_;
};

}  // namespace waybill::cli
