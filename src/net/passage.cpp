#include "net/passage.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include "net/socket.hpp"

namespace waybill::net {

struct Parcel {
  explicit Parcel(int number) : descriptor(number) {}
  Parcel(const Parcel&) = delete;
  ~Parcel() {
    if (descriptor >= 0) {
      ::close(descriptor);
    }
  }

  int descriptor;
  std::unique_ptr<TlsConnection> tls;
  Origin origin{.peer = {"127.0.0.1"}, .local = {"127.0.0.1"}};
  std::string unused;
};

std::shared_ptr<Parcel> Socket::pack(Bytes unused) {
  ensure(!is_lent_);
  Origin origin = origin_of(*this);
  abort();
  boost::system::error_code gone;  // the parcel is then empty, and is never unpacked
  auto parcel = std::make_shared<Parcel>(socket_.release(gone));
  parcel->tls = std::move(tls_);
  parcel->origin = std::move(origin);
  parcel->unused = unused;
  return parcel;
}

void Socket::unpack(Reactor& reactor, Parcel& parcel, const ProtocolFactory& factory,
                    bool is_client) {
  if (reactor.is_stopping) {
    return;
  }
  TcpSocket socket(reactor.io.get_executor());
  boost::system::error_code error;
  // Asio needs the family only to open a socket, and the addresses are in the parcel.
  std::ignore = socket.assign(boost::asio::ip::tcp::v4(), parcel.descriptor, error);
  if (error) {
    return;
  }
  parcel.descriptor = -1;
  const auto made = make(reactor, std::move(socket));
  made->is_client_ = is_client;
  made->tls_ = std::move(parcel.tls);
  made->speak_for(std::move(parcel.origin));
  made->kept_.append(parcel.unused);
  made->bytes_received_ = parcel.unused.size();
  made->state_ = State::open;
  made->protocol_ = factory(*made);
  made->later(&Socket::take_up);
}

void Socket::take_up() {
  if (state_ == State::open && !paused_ && !kept_.empty()) {
    offer(kept_.view());
  }
  if (state_ != State::ended) {
    read_and_await();
  }
}

void Socket::speak_for(Origin origin) {
  peer_ = origin.peer;
  origin_ = std::make_unique<Origin>(std::move(origin));
}

void Socket::half_close() {
  half_closed_ = true;
  output();
}

void Socket::reset_at_the_end() {
  boost::system::error_code gone;
  std::ignore = socket_.set_option(TcpSocket::linger(true, 0), gone);
}

Origin origin_of(const Stream& stream) {
  const TlsSession* tls = stream.tls();
  return {stream.peer(), stream.local(), tls != nullptr ? std::optional(*tls) : std::nullopt};
}

std::shared_ptr<Parcel> pack(Stream& stream, Bytes unused) {
  return dynamic_cast<Socket&>(stream).pack(unused);
}

Result<std::array<std::shared_ptr<Parcel>, 2>> make_parcel_pair() {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    return fail(Errc::io, "cannot make a pair of sockets: {}",
                std::generic_category().message(errno));
  }
  return std::array{std::make_shared<Parcel>(ends[0]), std::make_shared<Parcel>(ends[1])};
}

void unpack(Loop& loop, Parcel& parcel, const ProtocolFactory& factory, bool is_client) {
  Socket::unpack(dynamic_cast<Reactor&>(loop.workers()), parcel, factory, is_client);
}

void speak_for(Stream& stream, Origin origin) {
  dynamic_cast<Socket&>(stream).speak_for(std::move(origin));
}

void half_close(Stream& stream) {
  dynamic_cast<Socket&>(stream).half_close();
}

void reset_at_the_end(Stream& stream) {
  dynamic_cast<Socket&>(stream).reset_at_the_end();
}

std::string local_host_of(int socket) {
  boost::asio::ip::tcp::endpoint endpoint;
  auto size = static_cast<socklen_t>(endpoint.capacity());
  const bool is_known = ::getsockname(socket, endpoint.data(), &size) == 0;
  const int family = endpoint.data()->sa_family;
  return is_known && (family == AF_INET || family == AF_INET6) ? endpoint.address().to_string()
                                                               : "127.0.0.1";
}

}  // namespace waybill::net
