// A server that speaks something other than HTTP. It has an endpoint's `url`, `auth.basic`, `tls`
// and `timeout`, and its secrets are kept in the same way. Any thread.
#pragma once

#include "definitions/endpoint.hpp"

namespace waybill::definitions {

// Such as smtp://. With an "s" at its end, TLS comes first.
struct Scheme {
  Bytes name;
  uint16_t port = 0;
  uint16_t secure_port = 0;
};

inline constexpr Scheme smtp_scheme{"smtp", 587, 465};

struct Server {
  std::string host;  // ASCII
  uint16_t port = 0;
  bool is_secure = false;
  std::string path;  // decoded, and without its first slash
  std::string user;  // empty: no login
  std::string password;
  Endpoint::Tls tls;
  Duration timeout = 2min;
};

// As read_endpoint_keys().
json::object read_server_keys(Form& form, const Scheme& scheme);
// Of what that has read without a complaint.
Server server_of(const json::object& item, const Scheme& scheme);

}  // namespace waybill::definitions
