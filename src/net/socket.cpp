#include "net/socket.hpp"

#include <netinet/tcp.h>
#include <poll.h>

#include <boost/asio/post.hpp>

namespace waybill::net {
namespace {

using boost::system::error_code;

// Closing with unread input resets the connection, and that can destroy our last words before the
// peer has read them. So the peer gets this long to close first.
constexpr Duration linger_time = 2s;

Address address_of(const boost::asio::ip::tcp::endpoint& endpoint) {
  namespace ip = boost::asio::ip;
  ip::address host = endpoint.address();
  if (host.is_v6() && host.to_v6().is_v4_mapped()) {
    host = ip::make_address_v4(ip::v4_mapped, host.to_v6());
  }
  return {host.to_string(), endpoint.port()};
}

}  // namespace

Socket::Socket(Reactor& reactor, TcpSocket socket)
    : reactor_(reactor),
      socket_(std::move(socket)),
      deadline_(reactor.clock, [this] { finish(); }) {
  error_code gone;  // a peer that has left already is noticed by the first read
  peer_ = address_of(socket_.remote_endpoint(gone));
  std::ignore = socket_.set_option(boost::asio::ip::tcp::no_delay(true), gone);
  std::ignore = socket_.set_option(TcpSocket::keep_alive(true), gone);
}

std::shared_ptr<Socket> Socket::make(Reactor& reactor, TcpSocket socket) {
  auto made = std::make_shared<Socket>(reactor, std::move(socket));
  made->self_ = made;
  reactor.sockets.push_back(*made);
  ++reactor.socket_count;
  return made;
}

Address Socket::local() const {
  error_code gone;
  return origin_ ? origin_->local : address_of(socket_.local_endpoint(gone));
}

const TlsSession* Socket::tls() const {
  if (origin_) {
    return origin_->tls ? &*origin_->tls : nullptr;
  }
  return tls_ ? &tls_->session() : nullptr;
}

void Socket::later(void (Socket::*action)()) {
  boost::asio::post(reactor_.io, [self = shared_from_this(), action] {
    if (self->self_) {
      self->reactor_.wake();
      (*self.*action)();
    }
  });
}

void Socket::await(TcpSocket::wait_type what, bool Socket::* awaiting, void (Socket::*action)()) {
  if (state_ == State::ended || std::exchange(this->*awaiting, true)) {
    return;
  }
  socket_.async_wait(what,
                     [self = shared_from_this(), awaiting, action](const error_code& /*why*/) {
                       *self.*awaiting = false;
                       if (self->state_ != State::ended) {
                         self->reactor_.wake();
                         (*self.*action)();
                       }
                     });
}

TcpSocket::wait_type Socket::readiness_for_input() const {
  const bool is_reversed = tls_ && state_ != State::closing && !tls_->needs_input();
  return is_reversed ? TcpSocket::wait_write : TcpSocket::wait_read;
}

void Socket::await_input() {
  if (is_lent_) {
    return;
  }
  if ((paused_ || peer_closed_) && state_ == State::open) {
    await(TcpSocket::wait_error, &Socket::awaiting_error_, &Socket::check_for_error);
  } else if (!peer_closed_) {
    await(readiness_for_input(), &Socket::awaiting_read_, &Socket::read_and_await);
  }
}

void Socket::read_and_await() {
  if (is_lent_) {
    owes_read_ = true;
    return;
  }
  if (reads_much_ && state_ == State::open && !paused_ && !tls_->has_input_ended()) {
    read_on_worker();
    return;
  }
  if (!paused_ || state_ == State::closing) {
    read();
  }
  // A goodbye that came with the last bytes has left the socket, so no readiness will show it.
  if (tls_ && !is_lent_ && tls_->has_input_ended() && state_ == State::open && !paused_ &&
      !peer_closed_) {
    read();
  }
  await_input();
}

// Returns whether there were bytes.
bool Socket::read() {
  Buffer& input = reactor_.input;
  const bool decrypts = tls_ && state_ == State::open;
  const size_t appetite = state_ == State::open ? protocol_->appetite() : Protocol::max_read;
  const size_t wanted = decrypts ? std::max(appetite, TlsConnection::least_read) : appetite;
  // A long tail stays where it is, or a slow sender would have it copied for every packet.
  const bool in_place = kept_.size() > 16 * kib;
  input.clear();
  input.append(in_place ? Bytes() : kept_.view());
  Buffer& into = in_place ? kept_ : input;
  char* to = into.reserve(wanted);
  const ssize_t count = decrypts ? tls_->receive(to, wanted)
                                 : ::recv(socket_.native_handle(), to, wanted, MSG_DONTWAIT);
  if (count <= 0) {
    if (count == 0 || !would_block()) {
      end_input(count == 0 && !broken_);
    }
    return false;
  }
  bytes_received_ += count;
  reads_much_ = may_lend() && std::cmp_greater_equal(count, worth_lending);
  if (state_ == State::open) {
    into.commit(to + count);
    offer(into.view());
  } else if (state_ == State::closing && reactor_.clock.uptime() < linger_until_) {
    deadline_.start(linger_time);
  }
  return true;
}

void Socket::end_input(bool is_orderly) {
  peer_closed_ = true;
  if (!is_orderly || state_ != State::open || !protocol_->input_ended()) {
    close();
  }
}

bool Socket::has_peer_ended() const {
  pollfd watch{.fd = socket_.native_handle(), .events = POLLRDHUP, .revents = 0};
  return peer_closed_ || state_ == State::ended || ::poll(&watch, 1, 0) > 0;
}

void Socket::offer(Bytes bytes) {
  const size_t used = protocol_->receive(bytes);
  if (bytes.data() == kept_.view().data()) {
    kept_.consume(used);
  } else {
    kept_.clear();
    kept_.append(bytes.substr(used));
  }
  if (kept_.empty() || state_ != State::open) {
    kept_ = {};
  }
}

// Asio may pass a new socket the last event of one that has just been closed.
void Socket::check_for_error() {
  pollfd watch{.fd = socket_.native_handle(), .events = POLLPRI, .revents = 0};
  if (::poll(&watch, 1, 0) > 0) {
    read_to_end();
  } else {
    await_input();
  }
}

// What a peer sent before it went still counts.
void Socket::read_to_end() {
  broken_ = true;
  if (!is_lent_) {
    while (state_ == State::open && !paused_ && read()) {
    }
    abort();
  }
}

void Socket::resume() {
  if (paused_ && !std::exchange(resuming_, true)) {
    later(&Socket::offer_kept);
  }
}

void Socket::offer_kept() {
  resuming_ = paused_ = false;
  if (state_ == State::open) {
    offer(kept_.view());
  }
  await_input();
}

void Socket::drop_if_unreachable(Duration patience) {
  const auto milliseconds = static_cast<unsigned>(patience.count());
  ::setsockopt(socket_.native_handle(), IPPROTO_TCP, TCP_USER_TIMEOUT, &milliseconds,
               sizeof milliseconds);
}

void Socket::schedule_flush() {
  if (output_.capacity() == 0) {
    output_ = reactor_.buffers.take();
  }
  if (self_) {
    reactor_.unflushed.push_back(*this);
    reactor_.request_turn();
  }
}

void Socket::flush() {
  if (protocol_) {
    protocol_->fill_output(state_ == State::closing);
  }
  Link<Unflushed>::unlink();
  flush_due_ = false;
  const size_t sendable = std::min<uint64_t>(output_.size(), output_limit_ - bytes_sent_);
  if (state_ == State::ended || broken_ || awaiting_write_) {
    return;
  }
  if (is_lent_) {
    owes_flush_ = true;
  } else if (sendable == 0) {
    note_sent(0, 0);
  } else if (is_better_sent_by_worker(sendable)) {
    send_on_worker(sendable);
  } else {
    note_sent(send(socket_.native_handle(), tls_.get(), {output_.data(), sendable}), sendable);
  }
}

ssize_t Socket::send(int descriptor, TlsConnection* tls, Bytes bytes) {
  const ssize_t count =
      tls != nullptr ? tls->send(bytes)
                     : ::send(descriptor, bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
  return count < 0 && would_block() ? 0 : count;
}

void Socket::note_sent(ssize_t count, size_t offered) {
  if (count < 0) {
    broken_ = true;
    later(&Socket::read_to_end);
    return;
  }
  output_.consume(count);
  bytes_sent_ += count;
  if (static_cast<size_t>(count) < offered) {
    await(TcpSocket::wait_write, &Socket::awaiting_write_, &Socket::flush);
  } else if (output_.empty()) {
    reactor_.buffers.give_back(std::move(output_));
    if (state_ == State::closing || half_closed_) {
      end_output();
    }
  }
  if (state_ == State::closing && peer_closed_ && (output_.empty() || offered == 0)) {
    abort();
  } else if (state_ == State::open && count > 0 && protocol_ && protocol_->sent()) {
    reactor_.request_turn();
  }
}

void Socket::end_output() {
  if (tls_ && !tls_->say_goodbye()) {
    await(TcpSocket::wait_write, &Socket::awaiting_write_, &Socket::flush);
  } else {
    ::shutdown(socket_.native_handle(), SHUT_WR);
  }
}

void Socket::stop() {
  if (state_ == State::open) {
    protocol_->stop();
  } else if (state_ == State::opening) {
    abort();
  }
}

void Socket::close() {
  if (state_ < State::closing) {
    state_ = State::closing;
    deadline_.start(linger_time);
    later(&Socket::let_protocol_go);
  }
  output();
}

void Socket::let_protocol_go() {
  if (protocol_) {
    protocol_->fill_output(true);
  }
  protocol_.reset();
  await_input();
}

void Socket::abort() {
  if (std::exchange(state_, State::ended) != State::ended) {
    later(&Socket::finish);
  }
}

void Socket::finish() {
  const auto last = std::move(self_);
  state_ = State::ended;
  if (caller_ != nullptr) {
    std::exchange(caller_, nullptr)->failed({Errc::forced, "the broker is stopping"});
  }
  protocol_.reset();
  deadline_.stop();
  Link<Socket>::unlink();
  Link<Unflushed>::unlink();
  --reactor_.socket_count;
  if (!is_lent_) {
    close_descriptor();
  }
}

void Socket::close_descriptor() {
  tls_.reset();
  error_code ignored;
  std::ignore = socket_.close(ignored);
}

}  // namespace waybill::net
