// Argon2id hashes of passwords. Making or checking one takes milliseconds, so do it on a worker.
#pragma once

#include <string>

#include "base/bytes.hpp"

namespace waybill::engine {

std::string hash_password(Bytes password);
bool verify_password(const std::string& hash, Bytes password);

// A quick keyed digest, to recognise a password that has been verified once. The key is random and
// stays in memory.
class PasswordDigester {
 public:
  PasswordDigester();
  std::string digest(Bytes password) const;

 private:
  std::string key_;
};

}  // namespace waybill::engine
