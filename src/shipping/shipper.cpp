#include "shipping/shipper.hpp"

#include <atomic>
#include <future>

#include "base/log.hpp"
#include "shipping/forwarder.hpp"

namespace waybill::shipping {
namespace {

constexpr Duration patience_at_a_stop = 2s;

// It outlives every engine, and those are who ask.
std::atomic<const Shipper*>& current_shipper() {
  static std::atomic<const Shipper*> shipper;
  return shipper;
}

std::unique_ptr<Carrier> carrier_for(net::Loop& loop, const Receiver& receiver) {
  switch (receiver.kind) {
    case Receiver::Kind::gelf_udp:
      return gelf_over_udp(loop, receiver);
    case Receiver::Kind::gelf_tcp:
      return gelf_over_tcp(loop, receiver);
    case Receiver::Kind::elasticsearch:
      break;
  }
  return elasticsearch_bulk(loop, receiver);
}

}  // namespace

Shipper::Shipper(const std::vector<Receiver>& receivers)
    : routes_(receivers.begin(), receivers.end()) {
  const auto started = std::make_shared<std::promise<void>>();
  thread_ = std::thread([this, started] {
    pthread_setname_np(pthread_self(), "ship");
    run([&] { started->set_value(); });
  });
  started->get_future().wait();
  current_shipper() = this;
}

Shipper::~Shipper() {
  current_shipper() = nullptr;
  mailbox_->post([this] { finish_(); });
  thread_.join();
}

void Shipper::add(Source source, Bytes lines) {
  for (Route& route : routes_) {
    if ((source == Source::log || route.receiver.takes_trace) && route.spool.add(source, lines)) {
      mailbox_->post([&route] { route.forwarder->wake(); });
    }
  }
}

std::vector<std::pair<Bytes, Tally>> Shipper::tallies() {
  std::vector<std::pair<Bytes, Tally>> all;
  if (const Shipper* shipper = current_shipper()) {
    for (const Route& route : shipper->routes_) {
      all.emplace_back(route.receiver.name(), route.spool.tally());
    }
  }
  return all;
}

void Shipper::run(const std::function<void()>& ready) {
  net::Loop loop;
  loop.on_turn_end([] { return false; });
  std::list<Forwarder> forwarders;
  for (Route& route : routes_) {
    route.forwarder = &forwarders.emplace_back(loop.clock(), route.receiver.name(), route.spool,
                                               carrier_for(loop, route.receiver));
  }
  const net::Mailbox::Reader reader(loop, mailbox_);
  Timer deadline(loop.clock(), [&] { loop.stop(); });
  size_t unfinished = forwarders.size();
  finish_ = [&] {
    deadline.start(patience_at_a_stop);
    for (Forwarder& forwarder : forwarders) {
      forwarder.finish([&] {
        if (--unfinished == 0) {
          loop.stop();
        }
      });
    }
  };
  ready();
  loop.run();
  loop.stop_connections();
  loop.shut_down();
  for (Route& route : routes_) {
    route.forwarder->report_gap();
    if (const uint64_t left = route.spool.tally().waiting; left > 0) {
      log_error("gap at {}: stopping without its last {} lines", route.receiver.name(), left);
    }
  }
}

}  // namespace waybill::shipping
