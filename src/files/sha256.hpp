// The SHA-256 digest of bytes that may come piece by piece. One thread at a time.
#pragma once

#include <memory>
#include <string>

#include "base/bytes.hpp"

struct evp_md_ctx_st;

namespace waybill::files {

class Sha256 {
 public:
  Sha256();

  static std::string of(Bytes bytes);
  void add(Bytes bytes);
  // In hexadecimal, once.
  std::string finish();

 private:
  std::shared_ptr<evp_md_ctx_st> context_;
};

}  // namespace waybill::files
