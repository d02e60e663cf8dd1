// The client's side of TLS, which takes any certificate. One thread owns it.
#pragma once

#include <fcntl.h>

#include <csignal>
#include <memory>

#include <openssl/ssl.h>

#include "wire/failure.hpp"

namespace bench {

class Tls {
 public:
  static constexpr size_t record_size = 16384;

  // It shakes hands on a socket that blocks, and leaves it one that does not.
  explicit Tls(int fd) {
    static SSL_CTX* const context = SSL_CTX_new(TLS_client_method());
    std::ignore = std::signal(SIGPIPE, SIG_IGN);
    ssl_.reset(SSL_new(context));
    SSL_set_mode(ssl_.get(), SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
    if (SSL_set_fd(ssl_.get(), fd) != 1 || SSL_connect(ssl_.get()) != 1) {
      fail("the TLS handshake failed");
    }
    fcntl(fd, F_SETFL, O_NONBLOCK);
  }

  // As recv() and send(). Only whole records are read, so that none waits where epoll sees nothing.
  ssize_t receive(char* to, size_t size) {
    size_t total = 0;
    for (size_t count = 0; size - total >= record_size &&
                           SSL_read_ex(ssl_.get(), to + total, size - total, &count) == 1;) {
      total += count;
    }
    return outcome(total);
  }

  ssize_t send(const char* from, size_t size) {
    size_t total = 0;
    for (size_t count = 0;
         total < size && SSL_write_ex(ssl_.get(), from + total, size - total, &count) == 1;) {
      total += count;
    }
    return outcome(total);
  }

 private:
  ssize_t outcome(size_t total) const {
    if (total > 0) {
      return static_cast<ssize_t>(total);
    }
    int error = SSL_get_error(ssl_.get(), 0);
    errno = error == SSL_ERROR_WANT_READ || error == SSL_ERROR_WANT_WRITE ? EAGAIN : ECONNRESET;
    return -1;
  }

  std::unique_ptr<SSL, decltype(&SSL_free)> ssl_{nullptr, SSL_free};
};

}  // namespace bench
