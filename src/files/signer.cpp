#include "files/signer.hpp"

#include <array>
#include <span>

#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/trim_all.hpp>
#include <fmt/chrono.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>

#include "files/sha256.hpp"
#include "net/url.hpp"

namespace waybill::files {
namespace {

using Digest = std::array<unsigned char, 32>;

constexpr Bytes algorithm = "AWS4-HMAC-SHA256";

Digest hmac(const void* key, size_t key_size, Bytes text) {
  Digest digest{};
  HMAC(EVP_sha256(), key, static_cast<int>(key_size),
       reinterpret_cast<const unsigned char*>(text.data()), text.size(), digest.data(), nullptr);
  return digest;
}

std::string stamp_of(Time time) {
  return fmt::format("{:%Y%m%dT%H%M%SZ}", fmt::gmtime(time.time_since_epoch() / 1s));
}

std::string scope_of(const Signer& signer, Bytes stamp) {
  return fmt::format("{}/{}/s3/aws4_request", stamp.substr(0, 8), signer.region);
}

// The names that are used here need no escapes, so they are in order as they are.
std::string encoded_query(const Signer::Fields& query) {
  std::string text;
  for (const auto& [name, value] : query) {
    text += fmt::format("{}{}={}", text.empty() ? "" : "&", name, net::percent_encoded(value));
  }
  return text;
}

std::string names_of(const Signer::Fields& headers) {
  std::string names;
  for (const auto& [name, value] : headers) {
    names += names.empty() ? name : ";" + name;
  }
  return names;
}

std::string signature_of(const Signer& signer, const Signer::Request& request, Bytes payload_hash,
                         Bytes stamp) {
  std::string headers;
  for (const auto& [name, value] : request.headers) {
    headers += fmt::format("{}:{}\n", name, boost::trim_all_copy(value));
  }
  const std::string canonical =
      fmt::format("{}\n{}\n{}\n{}\n{}\n{}", request.method, encoded_path(request.path),
                  encoded_query(request.query), headers, names_of(request.headers), payload_hash);
  const std::string text = fmt::format("{}\n{}\n{}\n{}", algorithm, stamp, scope_of(signer, stamp),
                                       Sha256::of(canonical));
  const std::string secret = "AWS4" + signer.secret_key;
  Digest digest = hmac(secret.data(), secret.size(), stamp.substr(0, 8));
  for (const Bytes step : std::array<Bytes, 4>{signer.region, "s3", "aws4_request", text}) {
    digest = hmac(digest.data(), digest.size(), step);
  }
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

}  // namespace

std::string encoded_path(Bytes path) {
  return boost::replace_all_copy(net::percent_encoded(path), "%2F", "/");
}

std::string Signer::Request::target() const {
  return encoded_path(path) + (query.empty() ? "" : "?") + encoded_query(query);
}

void Signer::sign(Request& request, const std::string& payload_hash, Time now) const {
  const std::string stamp = stamp_of(now);
  request.headers["x-amz-content-sha256"] = payload_hash;
  request.headers["x-amz-date"] = stamp;
  std::string proof = fmt::format("{} Credential={}/{},SignedHeaders={},Signature={}", algorithm,
                                  access_key, scope_of(*this, stamp), names_of(request.headers),
                                  signature_of(*this, request, payload_hash, stamp));
  request.headers["authorization"] = std::move(proof);
}

void Signer::presign(Request& request, std::chrono::seconds lifetime, Time now) const {
  const std::string stamp = stamp_of(now);
  request.query["X-Amz-Algorithm"] = algorithm;
  request.query["X-Amz-Credential"] = fmt::format("{}/{}", access_key, scope_of(*this, stamp));
  request.query["X-Amz-Date"] = stamp;
  request.query["X-Amz-Expires"] = std::to_string(lifetime.count());
  request.query["X-Amz-SignedHeaders"] = names_of(request.headers);
  std::string signature = signature_of(*this, request, "UNSIGNED-PAYLOAD", stamp);
  request.query["X-Amz-Signature"] = std::move(signature);
}

}  // namespace waybill::files
