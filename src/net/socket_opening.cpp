// What a Socket does before its protocol starts: the PROXY header, and then the TLS handshake.
#include <algorithm>

#include "base/log.hpp"
#include "net/socket.hpp"

namespace waybill::net {

void Socket::begin_opening() {
  expects_proxy_header_ = std::ranges::any_of(
      entrance_.proxies, [&](const Network& network) { return network.contains(peer_); });
  if (expects_proxy_header_ || entrance_.tls != nullptr) {
    deadline_.start(entrance_.patience);
    await(TcpSocket::wait_read, &Socket::awaiting_read_, &Socket::continue_opening);
  } else {
    start_protocol();
  }
}

void Socket::continue_opening() {
  Result<bool> done = expects_proxy_header_ ? read_proxy_header() : true;
  if (done.value_or(false) && entrance_.tls != nullptr) {
    done = shake_hands();
  }
  if (!done) {
    turn_away(done.error());
  } else if (*done) {
    deadline_.stop();
    start_protocol();
  } else {
    await(readiness_for_input(), &Socket::awaiting_read_, &Socket::continue_opening);
  }
}

// It looks before it takes, since what follows the header may be OpenSSL's to read.
Result<bool> Socket::read_proxy_header() {
  std::array<char, 512> piece{};
  const int socket = socket_.native_handle();
  const ssize_t count = ::recv(socket, piece.data(), piece.size(), MSG_DONTWAIT | MSG_PEEK);
  if (count < 0 && would_block()) {
    return false;
  }
  if (count <= 0) {
    return fail(Errc::io, "it left before its PROXY header was whole");
  }
  const size_t had = kept_.size();
  kept_.append({piece.data(), static_cast<size_t>(count)});
  auto header = parse_proxy_header(kept_.view());
  WAYBILL_TRY(header);
  const ssize_t wanted = header->size == 0 ? count : static_cast<ssize_t>(header->size - had);
  if (::recv(socket, piece.data(), wanted, MSG_DONTWAIT) != wanted) {
    return fail(Errc::io, "it left before its PROXY header was read");
  }
  if (header->size == 0) {
    return false;
  }
  peer_ = header->client.value_or(peer_);
  kept_ = {};
  expects_proxy_header_ = false;
  return true;
}

Result<bool> Socket::shake_hands() {
  if (!tls_) {
    boost::system::error_code gone;  // the handshake notices
    std::ignore = socket_.native_non_blocking(true, gone);
    tls_ = std::make_unique<TlsConnection>(*entrance_.tls, socket_.native_handle());
  }
  return tls_->shake_hands();
}

// A peer that only connects and leaves is a health check. Lingering lets a TLS alert arrive.
void Socket::turn_away(const Error& error) {
  if (error.code == Errc::io) {
    log_debug("closing the connection from {}: {}", peer_.text(), error.text);
  } else {
    log_warning("closing the connection from {}: {}", peer_.text(), error.text);
  }
  tls_.reset();
  kept_ = {};
  close();
}

void Socket::start_protocol() {
  state_ = State::open;
  protocol_ = entrance_.factory(*this);
  await_input();
}

}  // namespace waybill::net
