#include "engine/passwords.hpp"

#include <array>

#include <boost/algorithm/string/predicate.hpp>
#include <openssl/evp.h>
#include <sodium.h>

#include "base/encodings.hpp"
#include "base/text.hpp"

namespace waybill::engine {
namespace {

// One of the settings of equal strength that OWASP lists for Argon2id: the one that takes the least
// memory, since an adapter has little.
constexpr unsigned passes = 5;
constexpr size_t hash_memory = 7 * mib;
constexpr unsigned most_passes = 10;
constexpr size_t most_memory = 256 * mib;
constexpr Bytes argon = "argon2id";

// RabbitMQ's hash is Base64 of a salt, and the digest of that salt and the password.
constexpr size_t salt_size = 4;

struct Scheme {
  Bytes name;
  Bytes short_name;
  const EVP_MD* (*digest)();
};

constexpr std::array schemes{Scheme{"rabbit_password_hashing_sha256", "sha256", EVP_sha256},
                             Scheme{"rabbit_password_hashing_sha512", "sha512", EVP_sha512},
                             Scheme{"rabbit_password_hashing_md5", "md5", EVP_md5}};

const Scheme* find_scheme(Bytes name) {
  for (const Scheme& scheme : schemes) {
    if (scheme.name == name || boost::iequals(scheme.short_name, name)) {
      return &scheme;
    }
  }
  return nullptr;
}

// From "$argon2id$v=19$m=7168,t=5,p=1$…".
uint64_t cost_of(Bytes hash, Bytes label) {
  const Bytes rest = hash.substr(hash.find(label) + label.size());
  return parse_number<uint64_t>(rest.substr(0, rest.find(','))).value_or(UINT64_MAX);
}

const unsigned char* raw(Bytes bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}

}  // namespace

PasswordHash PasswordHash::of(Bytes password) {
  std::array<char, crypto_pwhash_STRBYTES> hash{};
  ensure(sodium_init() >= 0);
  ensure(crypto_pwhash_str_alg(hash.data(), std::string(password).c_str(), password.size(), passes,
                               hash_memory, crypto_pwhash_ALG_ARGON2ID13) == 0);
  return {std::string(argon), hash.data()};
}

Result<PasswordHash> PasswordHash::import(Bytes algorithm, Bytes text) {
  if (text.empty()) {
    return PasswordHash();
  }
  const std::string copy(text);
  if (algorithm == argon || text.starts_with(crypto_pwhash_argon2id_STRPREFIX)) {
    if (crypto_pwhash_argon2id_str_needs_rehash(copy.c_str(), passes, hash_memory) < 0) {
      return fail(Errc::malformed, "is not an Argon2id hash");
    }
    // One login would otherwise keep every other waiting.
    if (cost_of(text, "$m=") > most_memory / kib || cost_of(text, ",t=") > most_passes) {
      return fail(Errc::malformed, "takes more than {} MiB or {} passes to check",
                  most_memory / mib, most_passes);
    }
    return PasswordHash{std::string(argon), copy};
  }
  const Scheme* scheme = find_scheme(algorithm.empty() ? schemes.front().name : algorithm);
  if (scheme == nullptr) {
    return fail(Errc::not_implemented, "must be argon2id, or RabbitMQ's sha256, sha512 or md5");
  }
  if (from_base64(text).value_or("").size() != salt_size + EVP_MD_get_size(scheme->digest())) {
    return fail(Errc::malformed, "is not a hash of the kind {}", scheme->name);
  }
  return PasswordHash{std::string(scheme->name), copy};
}

bool PasswordHash::verify(Bytes password) const {
  const Scheme* scheme = find_scheme(algorithm);
  if (scheme == nullptr) {
    ensure(sodium_init() >= 0);
    return crypto_pwhash_str_verify(text.c_str(), std::string(password).c_str(), password.size()) ==
           0;
  }
  const std::string stored = from_base64(text).value_or("");
  const std::string salted = stored.substr(0, salt_size).append(password);
  std::array<unsigned char, EVP_MAX_MD_SIZE> made{};
  unsigned size = 0;
  return EVP_Digest(salted.data(), salted.size(), made.data(), &size, scheme->digest(), nullptr) ==
             1 &&
         stored.size() == salt_size + size &&
         sodium_memcmp(made.data(), &stored[salt_size], size) == 0;
}

std::string digest(Bytes secret, Bytes key) {
  std::array<unsigned char, crypto_generichash_BYTES> made{};
  crypto_generichash(made.data(), made.size(), raw(secret), secret.size(), raw(key), key.size());
  return {made.begin(), made.end()};
}

}  // namespace waybill::engine
