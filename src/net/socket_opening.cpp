// What a Socket does before its protocol starts: a PROXY header or a proxy's tunnel, and then the
// TLS handshake.
#include <algorithm>

#include "base/log.hpp"
#include "net/http_client.hpp"
#include "net/http_parser.hpp"
#include "net/http_writing.hpp"
#include "net/socket.hpp"

namespace waybill::net {
namespace {

// Returns its size, or zero while it is not all there.
Result<size_t> read_tunnel_answer(Bytes bytes) {
  const auto parser = AnswerParser::make(16 * kib);
  parser->start();
  const auto used = parser->read_head(bytes);
  if (!used) {
    return fail(Errc::malformed, "from the proxy, {}", used.error().reason);
  }
  if (parser->has_head() && parser->status / 100 != 2) {
    return fail(Errc::access_refused, "the proxy answered {} {}", parser->status,
                http_status_text(parser->status));
  }
  return parser->has_head() ? *used : 0;
}

}  // namespace

void Socket::start(Reactor& reactor, TcpSocket socket, const Entrance& entrance) {
  const auto made = make(reactor, std::move(socket));
  made->entrance_ = &entrance;
  made->is_client_ = true;
  made->begin_opening();
}

void Socket::begin_opening() {
  expects_preamble_ = std::ranges::any_of(
      entrance_->proxies, [&](const Network& network) { return network.contains(peer_); });
  if (expects_preamble_ || entrance_->tls != nullptr) {
    deadline_.start(entrance_->patience);
    await(TcpSocket::wait_read, &Socket::awaiting_read_, &Socket::continue_opening);
  } else {
    start_protocol();
  }
}

void Socket::open_for(Caller& caller) {
  caller_ = &caller;
  if (caller.destination().proxy) {
    ask_for_tunnel(caller.destination());
  }
  continue_opening();
}

void Socket::give_up() {
  if (std::exchange(caller_, nullptr) != nullptr) {
    abort();
  }
}

// A new socket has room for it, and one that has failed shows that when it is read.
void Socket::ask_for_tunnel(const Destination& destination) {
  const std::string target = Address{destination.host, destination.port}.text();
  Buffer head;
  head.append(fmt::format("CONNECT {} HTTP/1.1\r\n", target));
  write_header(head, "Host", target);
  if (const Tunnel& proxy = *destination.proxy; !proxy.user.empty()) {
    write_header(head, "Proxy-Authorization", basic_login(proxy.user, proxy.password));
  }
  head.append("\r\n");
  ::send(socket_.native_handle(), head.data(), head.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
  expects_preamble_ = true;
}

void Socket::continue_opening() {
  const bool is_secure =
      caller_ != nullptr ? caller_->destination().tls != nullptr : entrance_->tls != nullptr;
  const Result<bool> is_done = expects_preamble_ ? read_preamble() : true;
  if (!is_done.value_or(false) || !is_secure) {
    conclude_opening(is_done);
    return;
  }
  start_tls();
  may_lend() ? shake_hands_on_worker() : conclude_opening(tls_->shake_hands());
}

void Socket::conclude_opening(const Result<bool>& is_done) {
  if (!is_done && caller_ != nullptr) {
    abort();
    std::exchange(caller_, nullptr)->failed(is_done.error());
  } else if (!is_done) {
    turn_away(is_done.error());
  } else if (*is_done) {
    deadline_.stop();
    start_protocol();
  } else {
    await(readiness_for_input(), &Socket::awaiting_read_, &Socket::continue_opening);
  }
}

// It looks before it takes, since what follows the header may be OpenSSL's to read.
Result<bool> Socket::read_preamble() {
  const Bytes what = caller_ != nullptr ? "the proxy's answer" : "its PROXY header";
  std::array<char, 512> piece{};
  const int socket = socket_.native_handle();
  const ssize_t count = ::recv(socket, piece.data(), piece.size(), MSG_DONTWAIT | MSG_PEEK);
  if (count < 0 && would_block()) {
    return false;
  }
  if (count <= 0) {
    return fail(Errc::io, "it left before {} was whole", what);
  }
  const size_t had = kept_.size();
  kept_.append({piece.data(), static_cast<size_t>(count)});
  auto size =
      caller_ != nullptr ? read_tunnel_answer(kept_.view()) : take_proxy_header(kept_.view());
  WAYBILL_TRY(size);
  const ssize_t wanted = *size == 0 ? count : static_cast<ssize_t>(*size - had);
  if (::recv(socket, piece.data(), wanted, MSG_DONTWAIT) != wanted) {
    return fail(Errc::io, "it left before {} was read", what);
  }
  if (*size == 0) {
    return false;
  }
  kept_ = {};
  expects_preamble_ = false;
  return true;
}

Result<size_t> Socket::take_proxy_header(Bytes bytes) {
  auto header = parse_proxy_header(bytes);
  WAYBILL_TRY(header);
  if (header->size > 0) {
    peer_ = header->client.value_or(peer_);
  }
  return header->size;
}

void Socket::start_tls() {
  if (!tls_) {
    boost::system::error_code gone;  // the handshake notices
    std::ignore = socket_.native_non_blocking(true, gone);
    const int socket = socket_.native_handle();
    tls_ = caller_ == nullptr
               ? std::make_unique<TlsConnection>(*entrance_->tls, socket)
               : std::make_unique<TlsConnection>(*caller_->destination().tls,
                                                 caller_->destination().host, socket);
  }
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
  protocol_ = caller_ != nullptr ? std::exchange(caller_, nullptr)->opened(*this)
                                 : entrance_->factory(*this);
  await_input();
}

}  // namespace waybill::net
