#include "membership/switchboard.hpp"

#include "base/log.hpp"
#include "membership/greeting.hpp"
#include "membership/relay.hpp"

namespace waybill::membership {
namespace {

// For another node to prove itself, and then to greet.
constexpr Duration greeting_patience = 5s;
// For a client whose engine is between two nodes. An adoption takes less.
constexpr Duration engine_patience = 8s;
constexpr Duration retry_pause = 50ms;

constexpr std::array<Bytes, 3> readiness_methods{"GET", "HEAD", "OPTIONS"};

// Nothing while these bytes are too few to tell.
std::optional<bool> starts_readiness_check(Bytes bytes) {
  for (const Bytes method : readiness_methods) {
    for (const char next : {' ', '?'}) {
      const std::string start = fmt::format("{} /ready{}", method, next);
      if (bytes.starts_with(start)) {
        return true;
      }
      if (start.starts_with(bytes)) {
        return std::nullopt;
      }
    }
  }
  return false;
}

// The connection ends with it, since a next request would not be this node's to answer.
void answer_readiness_check(net::Stream& stream, bool is_head, std::string_view unreadiness) {
  const net::HttpResponse answer = readiness_answer(unreadiness);
  stream.output().append(fmt::format(
      "HTTP/1.1 {} {}\r\nContent-Type: {}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n{}",
      answer.status, unreadiness.empty() ? "OK" : "Service Unavailable", answer.content_type,
      answer.body.size(), is_head ? "" : answer.body));
  stream.close();
}

// Another node, until it has said what it wants.
class Reception final : public net::Protocol {
 public:
  Reception(net::Stream& stream, Clock& clock, const Household& household)
      : stream_(stream), household_(household), deadline_(clock, [this] { stream_.abort(); }) {
    deadline_.start(greeting_patience);
  }

  size_t receive(Bytes bytes) override {
    Greeting greeting;
    const Result<size_t> size = greeting.read(bytes);
    if (!size) {
      log_warning("closing the connection from {}: {}", stream_.peer().text(), size.error().text);
      stream_.abort();
    } else if (*size > 0) {
      put_through(std::move(greeting), bytes.substr(*size));
    }
    return 0;
  }
  void stop() override { stream_.abort(); }

 private:
  void put_through(Greeting greeting, Bytes rest) {
    Tenant* tenant = household_.find(greeting.home, greeting.run);
    if (tenant == nullptr || !tenant->takes(greeting.service)) {
      stream_.abort();
      return;
    }
    if (greeting.service != Service::link) {
      stream_.output().append(Greeting::welcome);
      stream_.flush();
      net::speak_for(stream_, std::move(greeting.origin));
    }
    tenant->admit(greeting.service, net::pack(stream_, rest));
  }

  net::Stream& stream_;
  const Household& household_;
  Timer deadline_;
};

}  // namespace

bool is_readiness_check(const net::HttpRequest& request) {
  return request.path.size() == 1 && request.path.front() == "ready" &&
         std::ranges::count(readiness_methods, request.method) > 0;
}

net::HttpResponse readiness_answer(std::string_view unreadiness) {
  if (unreadiness.empty()) {
    return {200, R"({"status":"ok"})"};
  }
  return {503, fmt::format(R"({{"status":"failed","reason":"{}"}})", unreadiness)};
}

// A relay's connection to the node of the main engine.
class Switchboard::Trunk final : public RelayEnd, public Link<Trunk> {
 public:
  Trunk(net::Stream& stream, Visitor& visitor, Run run)
      : RelayEnd(stream), visitor_(&visitor), run_(run) {}
  ~Trunk() override;

  size_t receive(Bytes bytes) override;
  Run run() const { return run_; }
  void forget_visitor() { visitor_ = nullptr; }

 private:
  Visitor* visitor_;  // until the welcome
  const Run run_;
};

struct Switchboard::Trunks : List<Trunk> {};

// A client, until it is passed on, or for as long as it is relayed. Nothing of its input is used
// before an engine has taken it, so it can be tried on one holder after another.
class Switchboard::Visitor final : public RelayEnd {
 public:
  Visitor(net::Stream& stream, Switchboard& board, Service service)
      : RelayEnd(stream),
        board_(board),
        service_(service),
        is_sorted_(service != Service::http),
        retry_(board.loop_.clock(), [&stream] { stream.resume(); }),
        deadline_(board.loop_.clock(), [&stream] { stream.abort(); }) {
    deadline_.start(is_sorted_ ? engine_patience : board.first_words_);
    if (is_sorted_) {
      stream.pause();
      stream.resume();
    }
  }

  ~Visitor() override {
    if (trunk_ != nullptr) {
      trunk_->forget_visitor();
      trunk_->stream().abort();
    }
  }

  size_t receive(Bytes bytes) override {
    if (is_joined()) {
      return RelayEnd::receive(bytes);
    }
    if (is_sorted_ || sort(bytes)) {
      put_through(bytes);
    }
    return 0;
  }

  void stop() override {
    if (!is_joined()) {
      stream().abort();
    }
  }

  void welcomed() {
    join(*std::exchange(trunk_, nullptr));
    deadline_.stop();
    stream().resume();
  }

  void turned_away() {
    trunk_ = nullptr;
    retry_.start(retry_pause);
  }

 private:
  // Returns whether it is for an engine.
  bool sort(Bytes bytes) {
    const std::optional<bool> is_check = starts_readiness_check(bytes);
    if (is_check == true) {
      answer_readiness_check(stream(), bytes.starts_with("HEAD"), board_.steward_.unreadiness());
    } else if (is_check == false) {
      is_sorted_ = true;
      deadline_.start(engine_patience);
    }
    return is_sorted_;
  }

  void put_through(Bytes bytes) {
    const Steward& steward = board_.steward_;
    const auto& homes = steward.bulletin().view.homes;
    const cluster::Holder holder = homes.empty() ? cluster::Holder() : homes.front();
    const bool is_for_main = service_ == Service::mqtt || service_ == Service::http;
    Tenant* tenant = is_for_main ? steward.household().find(Home::main, holder.run)
                                 : steward.household().front();
    if (tenant != nullptr && tenant->takes(service_)) {
      tenant->admit(service_, net::pack(stream(), bytes));
      return;
    }
    stream().pause();
    if (is_for_main && holder.run != Run{} && holder.node != steward.settings().node) {
      call(holder);
    } else {
      retry_.start(retry_pause);
    }
  }

  void call(const cluster::Holder& holder) {
    const auto connected = [this, run = holder.run](net::Stream& line) {
      auto trunk = std::make_unique<Trunk>(line, *this, run);
      trunk_ = trunk.get();
      board_.trunks_->push_back(*trunk);
      return trunk;
    };
    attempt_ = greet(board_.loop_, holder, board_.tls_,
                     {service_, Home::main, holder.run, net::origin_of(stream())}, connected,
                     [this](const Error& error) {
                       log_debug("{}", error.text);
                       turned_away();
                     });
  }

  Switchboard& board_;
  const Service service_;
  bool is_sorted_;
  std::unique_ptr<net::Attempt> attempt_;
  Trunk* trunk_ = nullptr;  // until the welcome
  Timer retry_;
  Timer deadline_;
};

Switchboard::Trunk::~Trunk() {
  if (visitor_ != nullptr) {
    visitor_->turned_away();
  }
}

size_t Switchboard::Trunk::receive(Bytes bytes) {
  if (visitor_ == nullptr) {
    return RelayEnd::receive(bytes);
  }
  if (!bytes.starts_with(Greeting::welcome)) {
    stream().abort();
    return 0;
  }
  std::exchange(visitor_, nullptr)->welcomed();
  return Greeting::welcome.size() + RelayEnd::receive(bytes.substr(Greeting::welcome.size()));
}

Switchboard::Switchboard(net::Loop& loop, const Steward& steward, Duration first_words)
    : loop_(loop),
      steward_(steward),
      first_words_(first_words),
      trunks_(std::make_unique<Trunks>()) {}

Switchboard::~Switchboard() = default;

Result<> Switchboard::open_port(const net::Address& address, const net::MutualTls& tls) {
  port_ = address;
  tls_ = tls.client;
  const auto receive = [this](net::Stream& stream) {
    return std::make_unique<Reception>(stream, loop_.clock(), steward_.household());
  };
  return loop_.listen({{.address = address,
                        .factory = receive,
                        .tls = &tls.server,
                        .patience = greeting_patience}});
}

net::ProtocolFactory Switchboard::entrance(Service service) {
  return [this, service](net::Stream& stream) {
    return std::make_unique<Visitor>(stream, *this, service);
  };
}

// A node that is frozen or cut off closes nothing.
void Switchboard::review() {
  const auto& homes = steward_.bulletin().view.homes;
  if (homes.empty() || std::exchange(main_run_, homes.front().run) == homes.front().run) {
    return;
  }
  for (Trunk& trunk : *trunks_) {
    if (trunk.run() != main_run_) {
      trunk.stream().close();
    }
  }
}

}  // namespace waybill::membership
