#include "cli/listeners.hpp"

#include <array>
#include <csignal>

namespace waybill::cli {
namespace {

constexpr Duration file_watch_interval = 1s;

struct Offer {
  struct Names {
    const char* label;
    const char* protocol;
  };

  Names plain;
  Names secure;
  const Ports& ports;
  net::ProtocolFactory Listeners::Factories::* factory;
  Duration patience;
};

std::array<Offer, 5> services_of(const Configuration& configuration) {
  using Factories = Listeners::Factories;
  return {{{.plain = {"AMQP 0-9-1", "amqp"},
            .secure = {"AMQP 0-9-1 TLS", "amqp/ssl"},
            .ports = configuration.amqp_ports,
            .factory = &Factories::amqp,
            .patience = configuration.amqp.handshake_timeout},
           {.plain = {"STOMP", "stomp"},
            .secure = {"STOMP TLS", "stomp/ssl"},
            .ports = configuration.stomp_ports,
            .factory = &Factories::stomp,
            .patience = configuration.stomp.handshake_timeout},
           {.plain = {"MQTT", "mqtt"},
            .secure = {"MQTT TLS", "mqtt/ssl"},
            .ports = configuration.mqtt_ports,
            .factory = &Factories::mqtt,
            .patience = configuration.mqtt.handshake_timeout},
           {.plain = {"OpenWire", "openwire"},
            .secure = {"OpenWire TLS", "openwire/ssl"},
            .ports = configuration.openwire_ports,
            .factory = &Factories::openwire,
            .patience = configuration.openwire.handshake_timeout},
           {.plain = {"HTTP", "http"},
            .secure = {"HTTPS", "https"},
            .ports = configuration.http_ports,
            .factory = &Factories::http,
            .patience = configuration.http.request_timeout}}};
}

Result<net::Address> place(const std::string& host, uint16_t port, int offset, bool dev) {
  const auto placed = add_port_offset(port, offset);
  WAYBILL_TRY(placed);
  if (dev && !net::is_loopback(host).value_or(false)) {
    return fail(Errc::not_allowed,
                "--dev lets anyone in as guest, so it listens on loopback only, and {} is not",
                host);
  }
  return net::Address{host, *placed};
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
    made->expiry_ = made->tls_->expiry();
  }
  for (const Offer& service : services_of(configuration)) {
    for (const bool secure : {false, true}) {
      const uint16_t port = secure ? service.ports.tls : service.ports.plain;
      if (port != 0 && (!secure || made->tls_)) {
        auto address = place(service.ports.bind, port, port_offset, dev);
        WAYBILL_TRY(address);
        const auto& [label, protocol] = secure ? service.secure : service.plain;
        made->list_.push_back({label, protocol, std::move(*address)});
        made->plans_.push_back(
            {service.factory, secure, service.patience, service.ports.proxy_from});
      }
    }
  }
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
  return tls_ ? std::optional(expiry_.load()) : std::nullopt;
}

void Listeners::reload_certificate(const Clock& clock) {
  if (!tls_) {
    log_info("SIGHUP: there is no TLS certificate to reload");
  } else if (const auto loaded = tls_->load(); !loaded) {
    log_error("keeping the TLS certificate that is in force: {}", loaded.error().text);
  } else {
    log_info("reloaded the TLS certificate");
    expiry_ = tls_->expiry();
    warn_if_expired(*tls_, clock);
  }
}

}  // namespace waybill::cli
