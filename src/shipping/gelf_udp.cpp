// GELF over UDP. Nothing confirms a datagram, but a host says when nobody listens on the port.
#include <netdb.h>
#include <unistd.h>

#include <random>

#include "net/side_thread.hpp"
#include "shipping/carrier.hpp"
#include "shipping/gelf.hpp"

namespace waybill::shipping {
namespace {

// Its calls block, the look-up of the name most of all.
class DatagramSocket {
 public:
  explicit DatagramSocket(net::Url url) : url_(std::move(url)) {}
  DatagramSocket(const DatagramSocket&) = delete;
  ~DatagramSocket() { close(); }

  Result<> send(const Carrier::Items& messages) {
    Result<> sent = try_to_send(messages);
    if (!sent) {
      close();
      ++failures_;
    }
    return sent;
  }

 private:
  using Steady = std::chrono::steady_clock;

  // So that it follows a name to a new address.
  static constexpr Duration address_life = 1min;

  std::unexpected<Error> failure(int number) const {
    return fail(Errc::io, "cannot send to {}:{}: {}", url_.host, url_.port,
                std::generic_category().message(number));
  }

  Result<> try_to_send(const Carrier::Items& messages) {
    if (socket_ < 0 || Steady::now() > opened_ + address_life) {
      WAYBILL_TRY(open());
    }
    for (const std::string& message : messages) {
      for (const std::string& datagram : to_datagrams(message, ++last_id_)) {
        if (::send(socket_, datagram.data(), datagram.size(), 0) < 0) {
          return failure(errno);
        }
      }
    }
    int refusal = 0;
    socklen_t size = sizeof refusal;
    getsockopt(socket_, SOL_SOCKET, SO_ERROR, &refusal, &size);
    return refusal != 0 ? failure(refusal) : Result<>();
  }

  // After a failure it takes the name's next address.
  Result<> open() {
    close();
    const addrinfo wanted{.ai_socktype = SOCK_DGRAM};
    addrinfo* found = nullptr;
    const std::string port = std::to_string(url_.port);
    if (const int error = getaddrinfo(url_.host.c_str(), port.c_str(), &wanted, &found)) {
      return fail(Errc::io, "cannot find {}: {}", url_.host, gai_strerror(error));
    }
    const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owned(found, freeaddrinfo);
    std::vector<const addrinfo*> all;
    for (const addrinfo* one = found; one != nullptr; one = one->ai_next) {
      all.push_back(one);
    }
    const addrinfo& chosen = *all.at(failures_ % std::max<size_t>(all.size(), 1));
    socket_ = socket(chosen.ai_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (socket_ < 0 || connect(socket_, chosen.ai_addr, chosen.ai_addrlen) != 0) {
      return failure(errno);
    }
    opened_ = Steady::now();
    return {};
  }

  void close() {
    if (socket_ >= 0) {
      ::close(std::exchange(socket_, -1));
    }
  }

  const net::Url url_;
  int socket_ = -1;
  Steady::time_point opened_;
  size_t failures_ = 0;
  // A receiver tells messages apart by the id alone, whoever sent them.
  uint64_t last_id_ = [] {
    std::random_device device;
    return std::uniform_int_distribution<uint64_t>()(device);
  }();
};

class GelfUdp final : public Carrier {
 public:
  GelfUdp(net::Loop& loop, const Receiver& receiver)
      : socket_(std::make_shared<DatagramSocket>(receiver.url)), thread_(loop, "gelf") {}

  Result<std::string> pack(Source source, Bytes line) override {
    auto message = to_gelf(source, line);
    if (message && message->size() > largest_gelf_over_udp) {
      return fail(Errc::malformed, "a line is too long for GELF over UDP");
    }
    return message;
  }

  void send(Items items, Done done) override {
    thread_.run(
        [socket = socket_, items = std::move(items)]() mutable {
          const Result<> sent = socket->send(items);
          return sent ? Outcome() : Outcome{std::move(items), sent.error().text};
        },
        std::move(done));
  }

 private:
  std::shared_ptr<DatagramSocket> socket_;
  net::SideThread thread_;
};

}  // namespace

std::unique_ptr<Carrier> gelf_over_udp(net::Loop& loop, const Receiver& receiver) {
  return std::make_unique<GelfUdp>(loop, receiver);
}

}  // namespace waybill::shipping
