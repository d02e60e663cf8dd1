// A second declaration must agree with the first. These give RabbitMQ's words when it does not. The
// engine's thread only.
#pragma once

#include "base/error.hpp"
#include "engine/binding.hpp"

namespace waybill::engine {

std::unexpected<Error> inequivalent(const Destination& subject, Bytes name, Bytes current,
                                    Bytes received);

template <typename T>
Result<> check_same(const Destination& subject, Bytes name, T current, T received) {
  if (current == received) {
    return {};
  }
  return inequivalent(subject, name, fmt::format("'{}'", current), fmt::format("'{}'", received));
}

Result<> check_same_argument(const Destination& subject, Bytes name, Table current, Table received);

}  // namespace waybill::engine
