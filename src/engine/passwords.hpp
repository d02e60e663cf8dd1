// Hashes of passwords. Ours are Argon2id, and RabbitMQ's are accepted. Making or checking one takes
// milliseconds, so do it on a worker. Any thread.
#pragma once

#include <string>

#include "base/bytes.hpp"
#include "base/error.hpp"

namespace waybill::engine {

inline constexpr size_t max_password_size = 1024;

struct PasswordHash {
  static PasswordHash of(Bytes password);
  // Checks one that was made elsewhere. `algorithm` may be in RabbitMQ's long or short spelling.
  static Result<PasswordHash> import(Bytes algorithm, Bytes text);

  bool verify(Bytes password) const;
  bool operator==(const PasswordHash&) const = default;

  std::string algorithm;
  std::string text;  // empty: no password is right
};

// A quick digest. With no key it suits only secrets that are random, such as tokens.
std::string digest(Bytes secret, Bytes key = {});

}  // namespace waybill::engine
