// Amazon's Signature Version 4, as S3 wants it. Any thread.
#pragma once

#include <map>
#include <string>

#include "base/bytes.hpp"
#include "base/clock.hpp"

namespace waybill::files {

// Escapes all but slashes, letters, digits and "-._~".
std::string encoded_path(Bytes path);

struct Signer {
  using Fields = std::map<std::string, std::string>;

  struct Request {
    // The path and the query.
    std::string target() const;

    std::string method;
    std::string path;  // not escaped, nor is the query
    Fields query;
    Fields headers;  // by their names in lower case; `host` among them
  };

  // Adds the headers that sign it.
  void sign(Request& request, const std::string& payload_hash, Time now) const;
  // Adds to its query what lets anyone make it, for a while.
  void presign(Request& request, std::chrono::seconds lifetime, Time now) const;

  std::string access_key;
  std::string secret_key;
  std::string region;
};

}  // namespace waybill::files
