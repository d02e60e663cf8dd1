// The PROXY protocol, versions 1 and 2, with which a load balancer says whose connection it passes
// on, and the networks that are trusted to say so. Any thread.
#pragma once

#include <array>

#include "base/error.hpp"
#include "net/stream.hpp"

namespace waybill::net {

class Network {
 public:
  // "10.0.0.7", "10.0.0.0/8" or "fd00::/8".
  static Result<Network> parse(const std::string& text);

  bool contains(const Address& address) const;

 private:
  std::array<uint8_t, 16> prefix_{};  // IPv4 is mapped into IPv6
  size_t bits_ = 0;
};

struct ProxyHeader {
  size_t size = 0;                // zero while it is not all there
  std::optional<Address> client;  // none if the proxy speaks for itself, as in a health check
};

Result<ProxyHeader> parse_proxy_header(Bytes bytes);

// Of 4 or 16 bytes in network order. An IPv4 address that is mapped into IPv6 is shown as IPv4.
std::string format_host(Bytes raw);

}  // namespace waybill::net
