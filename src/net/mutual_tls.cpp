#include "net/mutual_tls.hpp"

#include <array>

#include <openssl/err.h>
#include <openssl/sha.h>
#include <openssl/ssl.h>

#include "net/tls_connection.hpp"

namespace waybill::net {
namespace {

using Key = std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)>;
using Certificate = std::unique_ptr<X509, decltype(&X509_free)>;

// Of what a stranger can have us parse. Ours has a few hundred bytes.
constexpr long most_certificate_bytes = 2 * kib;

Key key_from(Bytes secret) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> seed{};
  EVP_Digest(secret.data(), secret.size(), seed.data(), nullptr, EVP_sha256(), nullptr);
  return {EVP_PKEY_new_raw_private_key(EVP_PKEY_ED25519, nullptr, seed.data(), seed.size()),
          EVP_PKEY_free};
}

// It only carries the key.
bool fill_certificate(X509* certificate, EVP_PKEY* key) {
  X509_NAME* name = X509_get_subject_name(certificate);
  return X509_NAME_add_entry_by_txt(name, "CN", MBSTRING_ASC,
                                    reinterpret_cast<const unsigned char*>("waybill"), -1, -1,
                                    0) == 1 &&
         X509_set_issuer_name(certificate, name) == 1 &&
         ASN1_TIME_set_string(X509_getm_notBefore(certificate), "700101000000Z") == 1 &&
         ASN1_TIME_set_string(X509_getm_notAfter(certificate), "99991231235959Z") == 1 &&
         X509_set_pubkey(certificate, key) == 1 && X509_sign(certificate, key, nullptr) > 0;
}

// The handshake itself proves that the peer has the private half.
int check_peer(X509_STORE_CTX* check, void* own_key) {
  const EVP_PKEY* shown = X509_get0_pubkey(X509_STORE_CTX_get0_cert(check));
  const bool is_ours = shown != nullptr && EVP_PKEY_eq(shown, static_cast<EVP_PKEY*>(own_key)) == 1;
  X509_STORE_CTX_set_error(check, is_ours ? X509_V_OK : X509_V_ERR_CERT_UNTRUSTED);
  return is_ours ? 1 : 0;
}

}  // namespace

Result<MutualTls> MutualTls::derive(Bytes secret) {
  ERR_clear_error();
  const std::shared_ptr<SSL_CTX> context(SSL_CTX_new(TLS_method()), SSL_CTX_free);
  const Key key = key_from(secret);
  const Certificate certificate(X509_new(), X509_free);
  if (!context || !key || !certificate || !fill_certificate(certificate.get(), key.get()) ||
      SSL_CTX_use_cert_and_key(context.get(), certificate.get(), key.get(), nullptr, 1) != 1) {
    return fail(Errc::io, "cannot set up TLS: {}", take_tls_error());
  }
  set_tls_policy(context.get());
  SSL_CTX_set_min_proto_version(context.get(), TLS1_3_VERSION);
  SSL_CTX_set_ciphersuites(context.get(), "TLS_AES_128_GCM_SHA256");
  SSL_CTX_set_num_tickets(context.get(), 0);
  SSL_CTX_set_max_cert_list(context.get(), most_certificate_bytes);
  SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, nullptr);
  SSL_CTX_set_cert_verify_callback(context.get(), check_peer, key.get());  // the context keeps it
  return MutualTls{TlsContext(context), std::make_shared<const TlsClient>(context)};
}

}  // namespace waybill::net
