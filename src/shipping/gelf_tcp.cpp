// GELF over TCP, with or without TLS. Nothing confirms a message, so one counts as delivered once
// the network has taken it.
#include "base/log.hpp"
#include "net/tls_client.hpp"
#include "shipping/carrier.hpp"
#include "shipping/gelf.hpp"

namespace waybill::shipping {
namespace {

class GelfTcp final : public Carrier {
 public:
  GelfTcp(net::Loop& loop, const Receiver& receiver)
      : loop_(loop),
        receiver_(receiver),
        address_(fmt::format("{}:{}", receiver.url.host, receiver.url.port)),
        timer_(loop.clock(), [this] { conclude(); }) {}

  Result<std::string> pack(Source source, Bytes line) override { return to_gelf(source, line); }

  void send(Items items, Done done) override {
    items_ = std::move(items);
    done_ = std::move(done);
    if (stream_ != nullptr) {
      write();
    } else {
      connect();
    }
  }

 private:
  // A balancer with nobody behind it, or an input that wants TLS, accepts and then hangs up.
  static constexpr Duration probation = 250ms;

  class Line final : public net::Protocol {
   public:
    explicit Line(GelfTcp& owner) : owner_(owner) {}
    Line(const Line&) = delete;
    ~Line() override { owner_.note_end(); }

    size_t receive(Bytes bytes) override { return bytes.size(); }
    bool sent() override {
      owner_.note_progress();
      return false;
    }
    void stop() override { owner_.is_proven_ = false; }

   private:
    GelfTcp& owner_;
  };

  void connect() {
    net::Destination destination{receiver_.url.host, receiver_.url.port};
    if (receiver_.url.is_secure) {
      auto tls = net::TlsClient::make({receiver_.authorities});
      if (!tls) {
        end_after(1ms, tls.error().text);
        return;
      }
      destination.tls = std::move(*tls);
    }
    attempt_ = loop_.connect(
        std::move(destination),
        [this](net::Stream& stream) {
          stream_ = &stream;
          stream.drop_if_unreachable(patience);
          write();
          return std::make_unique<Line>(*this);
        },
        [this](const Error& error) { end_after(1ms, error.text); });
  }

  void write() {
    for (const std::string& item : items_) {
      stream_->output().append(item);
      stream_->output().append_value('\0');
    }
    note_progress();
  }

  void note_progress() {
    if (!done_ || stream_ == nullptr) {
      return;
    }
    if (stream_->unsent() > 0) {
      end_after(patience, fmt::format("{} has taken nothing for {} s", address_, patience / 1s));
    } else {
      end_after(is_proven_ ? 1ms : probation, "");
    }
  }

  void note_end() {
    stream_ = nullptr;
    if (std::exchange(is_proven_, false)) {
      log_warning("the connection to {} at {} has ended; lines on their way may be lost",
                  receiver_.name(), address_);
    }
    if (done_) {
      end_after(1ms, fmt::format("{} has closed the connection", address_));
    }
  }

  void end_after(Duration delay, std::string trouble) {
    trouble_ = std::move(trouble);
    timer_.start(delay);
  }

  void conclude() {
    const Done done = std::exchange(done_, nullptr);
    Outcome outcome{std::exchange(items_, {}), std::move(trouble_)};
    if (outcome.trouble.empty()) {
      is_proven_ = true;
      outcome.again.clear();
    } else if (stream_ != nullptr) {
      stream_->abort();
    }
    done(std::move(outcome));
  }

  net::Loop& loop_;
  const Receiver& receiver_;
  const std::string address_;
  std::unique_ptr<net::Attempt> attempt_;
  net::Stream* stream_ = nullptr;
  bool is_proven_ = false;  // the connection has carried a batch
  Items items_;
  Done done_;
  std::string trouble_;  // what the timer will say
  Timer timer_;
};

}  // namespace

std::unique_ptr<Carrier> gelf_over_tcp(net::Loop& loop, const Receiver& receiver) {
  return std::make_unique<GelfTcp>(loop, receiver);
}

}  // namespace waybill::shipping
