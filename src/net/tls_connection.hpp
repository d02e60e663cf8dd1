// Either side of TLS on a socket that does not block. The process must ignore SIGPIPE. For this
// folder only. One thread at a time: the event loop's, or a worker that it is lent to.
#pragma once

#include <sys/types.h>

#include "net/stream.hpp"
#include "net/tls_client.hpp"
#include "net/tls_context.hpp"

struct ssl_st;

namespace waybill::net {

// The first of OpenSSL's errors on this thread. It clears them all.
std::string take_tls_error();

// What a context of either side needs for a TlsConnection to work with it.
void set_tls_policy(ssl_ctx_st* context);
// For OpenSSL, which would ask on the terminal. It sets the bool at `asked`, if there is one.
int refuse_password(char* to, int size, int writing, void* asked);

class TlsConnection {
 public:
  // A read with less room could leave bytes inside OpenSSL, where no readiness shows them.
  static constexpr size_t least_read = 16 * kib;

  TlsConnection(const TlsContext& context, int socket);
  // As the client of a server whose certificate must name `host`.
  TlsConnection(const TlsClient& client, const std::string& host, int socket);
  TlsConnection(const TlsConnection&) = delete;
  ~TlsConnection();

  // Returns whether it is done. A peer that simply left is an Errc::io.
  Result<bool> shake_hands();
  const TlsSession& session() const { return session_; }

  // As recv() and send(), with errno. What send() did not take must be offered again.
  ssize_t receive(char* to, size_t size);
  ssize_t send(Bytes bytes);
  // Returns false if the socket has no room for it yet.
  bool say_goodbye();

  // Otherwise the handshake, or the next receive(), can go on as soon as the socket takes output.
  bool needs_input() const { return needs_input_; }
  bool has_input_ended() const { return input_ended_; }

 private:
  TlsConnection(ssl_ctx_st* context, int socket);

  void describe_session();

  ssl_st* ssl_;
  TlsSession session_;
  bool needs_input_ = true;
  bool input_ended_ = false;
  bool input_failed_ = false;
  bool output_ended_ = false;
};

}  // namespace waybill::net
