// Puts each connection to a node through to its engine: MQTT and HTTP to the main engine wherever
// that is, other clients to the front, and other nodes to the journal that they ask for. It answers
// the readiness check itself. The node's thread only. It must outlive the loop's connections.
#pragma once

#include "base/containers.hpp"
#include "membership/steward.hpp"
#include "net/http.hpp"

namespace waybill::membership {

bool is_readiness_check(const net::HttpRequest& request);
// From Steward::unreadiness().
net::HttpResponse readiness_answer(std::string_view unreadiness);

class Switchboard {
 public:
  // `first_words` is how long an HTTP client may take to show what it wants.
  Switchboard(net::Loop& loop, const Steward& steward, Duration first_words);
  ~Switchboard();

  Result<> open_port(const net::Address& address, const net::MutualTls& tls);
  const net::Address& port() const { return port_; }
  net::ProtocolFactory entrance(Service service);
  // After each new bulletin.
  void review();

 private:
  class Visitor;
  class Trunk;

  net::Loop& loop_;
  const Steward& steward_;
  const Duration first_words_;
  net::Address port_;
  std::shared_ptr<const net::TlsClient> tls_;
  Run main_run_{};
  struct Trunks;
  const std::unique_ptr<Trunks> trunks_;
};

}  // namespace waybill::membership
