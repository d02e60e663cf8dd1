#include "files/sha256.hpp"

#include <array>

#include <fmt/format.h>
#include <openssl/evp.h>

#include "base/error.hpp"

namespace waybill::files {

Sha256::Sha256() : context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  ensure(EVP_DigestInit_ex(context_.get(), EVP_sha256(), nullptr) == 1);
}

std::string Sha256::of(Bytes bytes) {
  Sha256 hash;
  hash.add(bytes);
  return hash.finish();
}

void Sha256::add(Bytes bytes) {
  EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size());
}

std::string Sha256::finish() {
  std::array<unsigned char, 32> digest{};
  EVP_DigestFinal_ex(context_.get(), digest.data(), nullptr);
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

}  // namespace waybill::files
