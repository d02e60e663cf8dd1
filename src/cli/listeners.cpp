#include "cli/listeners.hpp"

#include <csignal>

namespace waybill::cli {
namespace {

constexpr Duration file_watch_interval = 1s;

Result<net::Address> place(const std::string& host, uint16_t port, int offset, bool dev) {
  const int placed = port + offset;
  if (placed < 1 || placed > UINT16_MAX) {
    return fail(Errc::malformed, "port {} with --port-offset {} is not a port", port, offset);
  }
  if (dev && !net::is_loopback(host).value_or(false)) {
    return fail(Errc::not_allowed,
                "--dev lets anyone in as guest, so it listens on loopback only, and {} is not",
                host);
  }
  return net::Address{host, static_cast<uint16_t>(placed)};
}

void warn_if_expired(const net::TlsContext& tls, const Clock& clock) {
  if (tls.expiry() < clock.now()) {
    log_warning("the TLS certificate has expired, so clients that check it will refuse it");
  }
}

}  // namespace

Result<std::unique_ptr<Listeners>> Listeners::prepare(const Configuration& configuration,
                                                      int port_offset, bool dev) {
  std::ignore = std::signal(SIGHUP, SIG_IGN);
  auto made = std::make_unique<Listeners>();
  if (!configuration.tls.certificate.empty()) {
    WAYBILL_TRY(made->tls_.emplace(configuration.tls).load());
  }
  const auto add = [&](const char* label, const char* protocol, const Ports& ports,
                       Plan plan) -> Result<> {
    const uint16_t port = plan.secure ? ports.tls : ports.plain;
    if (port != 0 && (!plan.secure || made->tls_)) {
      auto address = place(ports.bind, port, port_offset, dev);
      WAYBILL_TRY(address);
      plan.proxies = ports.proxy_from;
      made->list_.push_back({label, protocol, std::move(*address)});
      made->plans_.push_back(std::move(plan));
    }
    return {};
  };
  const Ports& amqp = configuration.amqp_ports;
  const Ports& http = configuration.http_ports;
  const Duration amqp_patience = configuration.amqp.handshake_timeout;
  const Duration http_patience = configuration.http.request_timeout;
  WAYBILL_TRY(add("AMQP 0-9-1", "amqp", amqp, {&Factories::amqp, false, amqp_patience}));
  WAYBILL_TRY(add("AMQP 0-9-1 TLS", "amqp/ssl", amqp, {&Factories::amqp, true, amqp_patience}));
  WAYBILL_TRY(add("HTTP", "http", http, {&Factories::http, false, http_patience}));
  WAYBILL_TRY(add("HTTPS", "https", http, {&Factories::http, true, http_patience}));
  if (made->list_.empty()) {
    return fail(Errc::malformed,
                "every listener is turned off; give one a port, or set tls.certificate");
  }
  return made;
}

// The Loop, as it goes, gives SIGHUP back its default action.
Listeners::~Listeners() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGHUP);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

Result<> Listeners::open(net::Loop& loop, const Factories& factories) {
  Clock& clock = loop.clock();
  loop.on_signal(SIGHUP, [this, &clock] { reload_certificate(clock); });
  if (tls_) {
    warn_if_expired(*tls_, clock);
    file_watch_.emplace(clock, [this, &clock] {
      if (tls_->has_new_files()) {
        reload_certificate(clock);
      }
      file_watch_->start(file_watch_interval);
    });
    file_watch_->start(file_watch_interval);
  }
  std::vector<net::Entrance> entrances;
  entrances.reserve(plans_.size());
  for (size_t i = 0; i < plans_.size(); ++i) {
    const Plan& plan = plans_[i];
    entrances.push_back({list_[i].address, factories.*plan.factory, plan.proxies,
                         plan.secure ? &*tls_ : nullptr, plan.patience});
  }
  return loop.listen(std::move(entrances));
}

std::optional<Time> Listeners::certificate_expiry() const {
  return tls_ ? std::optional(tls_->expiry()) : std::nullopt;
}

void Listeners::reload_certificate(const Clock& clock) {
  if (!tls_) {
    log_info("SIGHUP: there is no TLS certificate to reload");
  } else if (const auto loaded = tls_->load(); !loaded) {
    log_error("keeping the TLS certificate that is in force: {}", loaded.error().text);
  } else {
    log_info("reloaded the TLS certificate");
    warn_if_expired(*tls_, clock);
  }
}

}  // namespace waybill::cli
