// A buffered TCP connection in an epoll set, whose events carry its address. One thread owns it.
#pragma once

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <optional>

#include "wire/buffer.hpp"
#include "wire/tls.hpp"

namespace bench {

// The only address these tools ever use.
inline sockaddr_in loopback(uint16_t port) {
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_port = htons(port);
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  return address;
}

class Socket {
 public:
  Socket() = default;
  Socket(const Socket&) = delete;
  Socket& operator=(const Socket&) = delete;
  virtual ~Socket() { close(); }

  void attach(int epoll, int fd) {
    epoll_ = epoll;
    fd_ = fd;
    int on = 1;
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    watch(EPOLL_CTL_ADD);
  }

  // As a client. The socket must still block.
  void start_tls() {
    tls_.emplace(fd_);
    read_size_ = 16 * Tls::record_size;
  }

  void close() {
    if (fd_ >= 0) {
      ::close(fd_);
    }
    fd_ = -1;
  }

  bool is_open() const { return fd_ >= 0; }
  bool is_full() const { return full_; }

  // Returns false when the other side is gone.
  bool receive() {
    char* to = in.reserve(read_size_);
    ssize_t result = tls_ ? tls_->receive(to, read_size_) : recv(fd_, to, read_size_, MSG_DONTWAIT);
    if (result <= 0) {
      return result < 0 && (errno == EAGAIN || errno == EINTR);
    }
    auto count = static_cast<size_t>(result);
    in.commit(count);
    if (count == read_size_ && read_size_ < max_read_size) {
      read_size_ *= 2;
    }
    return true;
  }

  // Returns false when the other side is gone.
  bool flush() {
    if (!out.empty()) {
      ssize_t result = tls_ ? tls_->send(out.view().data(), out.size())
                            : send(fd_, out.view().data(), out.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
      if (result >= 0) {
        out.consume(static_cast<size_t>(result));
      } else if (errno != EAGAIN && errno != EINTR) {
        return false;
      }
    }
    if (full_ == out.empty()) {
      full_ = !full_;
      watch(EPOLL_CTL_MOD);
    }
    return true;
  }

  Buffer in;
  Buffer out;

 private:
  static constexpr size_t max_read_size = 1 << 20;

  void watch(int operation) {
    epoll_event event{.events = EPOLLIN | (full_ ? uint32_t{EPOLLOUT} : 0), .data = {.ptr = this}};
    if (epoll_ctl(epoll_, operation, fd_, &event) != 0) {
      fail_errno("epoll_ctl");
    }
  }

  int epoll_ = -1;
  int fd_ = -1;
  size_t read_size_ = 4096;
  bool full_ = false;
  std::optional<Tls> tls_;
};

}  // namespace bench
