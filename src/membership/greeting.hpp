// The first words on a connection to the cluster port, once TLS has proved both sides. Any thread.
#pragma once

#include "membership/tenant.hpp"

namespace waybill::membership {

struct Greeting {
  // The answer to a relay's greeting, if that run is here. A link gets none.
  static constexpr Bytes welcome = "+";

  // Returns its size, or zero while it is not all there.
  Result<size_t> read(Bytes bytes);
  void write(Buffer& out) const;

  Service service = Service::link;
  Home home{};
  Run run{};
  net::Origin origin;  // of a client that is relayed
};

// Connects to that holder's node, and greets it before the factory is called.
[[nodiscard]] std::unique_ptr<net::Attempt> greet(net::Loop& loop, const cluster::Holder& holder,
                                                  std::shared_ptr<const net::TlsClient> tls,
                                                  Greeting greeting, net::ProtocolFactory factory,
                                                  std::function<void(Error)> failed);

}  // namespace waybill::membership
