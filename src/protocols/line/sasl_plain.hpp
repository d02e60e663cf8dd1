// The response of SASL's mechanism PLAIN. Any thread.
#pragma once

#include <optional>

#include "base/bytes.hpp"

namespace waybill::protocols {

struct PlainCredentials {
  Bytes user;
  Bytes password;
};

// An identity to act as, which is ignored, the user and the password, with NUL between.
inline std::optional<PlainCredentials> read_plain(Bytes response) {
  const size_t first = response.find('\0');
  const size_t second = first == Bytes::npos ? first : response.find('\0', first + 1);
  if (second == Bytes::npos) {
    return std::nullopt;
  }
  return PlainCredentials{response.substr(first + 1, second - first - 1),
                          response.substr(second + 1)};
}

}  // namespace waybill::protocols
