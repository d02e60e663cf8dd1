// The user and the virtual host, on a protocol that has a field only for the user. The engine's
// thread only.
#pragma once

#include "engine/users.hpp"

namespace waybill::protocols {

struct Account {
  Bytes host = "/";
  Bytes user;
};

// RabbitMQ's `vhost:user`, unless that is all the name of a user.
inline Account account_in(Bytes name, const engine::Users& users) {
  const size_t colon = name.rfind(':');
  if (colon == Bytes::npos || users.find(name) != nullptr) {
    return {.user = name};
  }
  return {name.substr(0, colon), name.substr(colon + 1)};
}

}  // namespace waybill::protocols
