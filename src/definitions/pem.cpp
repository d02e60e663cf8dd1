#include "definitions/pem.hpp"

#include <memory>

#include <openssl/err.h>
#include <openssl/pem.h>

namespace waybill::definitions {
namespace {

template <typename T, auto Free>
using Owned = std::unique_ptr<T, decltype([](T* owned) { Free(owned); })>;

// OpenSSL would ask the terminal.
int no_passphrase(char* /*buffer*/, int /*size*/, int /*writing*/, void* /*context*/) {
  return -1;
}

class PemReader {
 public:
  explicit PemReader(Bytes pem) : bio_(BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size()))) {}
  PemReader(const PemReader&) = delete;
  // What it leaves there would be taken for a fault of the thread's next TLS connection.
  ~PemReader() {
    BIO_free(bio_);
    ERR_clear_error();
  }

  auto certificate() {
    return Owned<X509, X509_free>(PEM_read_bio_X509(bio_, nullptr, no_passphrase, nullptr));
  }
  auto key() {
    return Owned<EVP_PKEY, EVP_PKEY_free>(
        PEM_read_bio_PrivateKey(bio_, nullptr, no_passphrase, nullptr));
  }

 private:
  BIO* bio_;
};

}  // namespace

Result<> check_certificates(Bytes pem) {
  if (pem.contains("PRIVATE KEY-----")) {
    return fail(Errc::malformed, "it holds a private key, which is kept secret only under 'key'");
  }
  PemReader reader(pem);
  size_t count = 0;
  while (reader.certificate()) {
    ++count;
  }
  if (ERR_GET_REASON(ERR_peek_last_error()) != PEM_R_NO_START_LINE) {
    return fail(Errc::malformed, "its certificate {} is damaged", count + 1);
  }
  if (count == 0) {
    return fail(Errc::malformed,
                "it is not PEM text, which starts with a line -----BEGIN CERTIFICATE-----");
  }
  return {};
}

Result<> check_key(Bytes pem, Bytes certificates) {
  const auto key = PemReader(pem).key();
  if (!key) {
    return fail(Errc::malformed, "it is not a private key in PEM text, or it has a passphrase");
  }
  PemReader reader(certificates);
  if (X509_check_private_key(reader.certificate().get(), key.get()) != 1) {
    return fail(Errc::malformed, "it is not the key of the certificate");
  }
  return {};
}

}  // namespace waybill::definitions
