// The certificate, key and trusted authorities that new TLS connections get. One thread.
#pragma once

#include <filesystem>
#include <memory>
#include <vector>

#include "base/clock.hpp"
#include "base/error.hpp"

struct ssl_ctx_st;

namespace waybill::net {

enum class ClientCertificates : uint8_t { none, optional, required };

struct TlsSettings {
  std::filesystem::path certificate;  // PEM, followed by its chain
  std::filesystem::path key;
  std::filesystem::path client_ca;
  ClientCertificates client_certificates = ClientCertificates::none;
};

class TlsContext {
 public:
  explicit TlsContext(TlsSettings settings) : settings_(std::move(settings)) {}
  // One that has no files.
  explicit TlsContext(std::shared_ptr<ssl_ctx_st> context) : context_(std::move(context)) {}

  // Reads the files. After a failure, what was in force stays so. Open connections keep theirs.
  Result<> load();
  // To be asked at intervals. True when the files differ from those that load() last tried and are
  // as they were at the previous call, so that a renewal is not read half done.
  bool has_new_files();

  Time expiry() const { return expiry_; }
  ssl_ctx_st* native() const { return context_.get(); }

 private:
  using Stamp = std::vector<int64_t>;

  Stamp stamp() const;

  TlsSettings settings_;
  std::shared_ptr<ssl_ctx_st> context_;
  Time expiry_;
  Stamp tried_;
  Stamp seen_;
};

}  // namespace waybill::net
