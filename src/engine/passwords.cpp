#include "engine/passwords.hpp"

#include <array>

#include <sodium.h>

#include "base/error.hpp"
#include "base/random.hpp"

namespace waybill::engine {
namespace {

// One of the settings of equal strength that OWASP lists for Argon2id: the one that takes the least
// memory, since an adapter has little.
constexpr unsigned passes = 5;
constexpr size_t memory = 7 * mib;

const unsigned char* raw(Bytes bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}

}  // namespace

std::string hash_password(Bytes password) {
  std::array<char, crypto_pwhash_STRBYTES> hash{};
  ensure(sodium_init() >= 0);
  ensure(crypto_pwhash_str_alg(hash.data(), std::string(password).c_str(), password.size(), passes,
                               memory, crypto_pwhash_ALG_ARGON2ID13) == 0);
  return hash.data();
}

bool verify_password(const std::string& hash, Bytes password) {
  return crypto_pwhash_str_verify(hash.c_str(), std::string(password).c_str(), password.size()) ==
         0;
}

PasswordDigester::PasswordDigester() : key_(random_token()) {
  ensure(sodium_init() >= 0);
}

std::string PasswordDigester::digest(Bytes password) const {
  std::array<unsigned char, crypto_generichash_BYTES> digest{};
  crypto_generichash(digest.data(), digest.size(), raw(password), password.size(), raw(key_),
                     key_.size());
  return {digest.begin(), digest.end()};
}

}  // namespace waybill::engine
