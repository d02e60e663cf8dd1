// An error as AMQP 1.0 tells it. Any thread.
#pragma once

#include "base/bytes.hpp"
#include "base/error.hpp"

namespace waybill::amqp1 {

struct Condition {
  // With the name that its code usually has.
  static Condition of(Error error);

  const char* name;  // "amqp:not-found"
  std::string description;
  Bytes info;  // an encoded map, or nothing
};

namespace condition {
inline constexpr const char* invalid_field = "amqp:invalid-field";
inline constexpr const char* limit_exceeded = "amqp:resource-limit-exceeded";
inline constexpr const char* deleted = "amqp:resource-deleted";
inline constexpr const char* too_large = "amqp:link:message-size-exceeded";
inline constexpr const char* no_credit = "amqp:link:transfer-limit-exceeded";
inline constexpr const char* unknown_transaction = "amqp:transaction:unknown-id";
inline constexpr const char* rolled_back = "amqp:transaction:rollback";
}  // namespace condition

}  // namespace waybill::amqp1
