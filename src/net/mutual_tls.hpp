// TLS between processes that share a secret. Each derives the same key from it, and accepts only a
// peer that proves to have that key. So no name, authority or clock matters. Any thread.
#pragma once

#include "base/bytes.hpp"
#include "net/tls_client.hpp"
#include "net/tls_context.hpp"

namespace waybill::net {

struct MutualTls {
  // The secret must be random, since a stranger gets to see the public key.
  static Result<MutualTls> derive(Bytes secret);

  TlsContext server;
  std::shared_ptr<const TlsClient> client;
};

}  // namespace waybill::net
