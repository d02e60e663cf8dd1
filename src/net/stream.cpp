#include "net/stream.hpp"

#include <fmt/core.h>

namespace waybill::net {

std::string Address::text() const {
  return host.contains(':') ? fmt::format("[{}]:{}", host, port) : fmt::format("{}:{}", host, port);
}

}  // namespace waybill::net
