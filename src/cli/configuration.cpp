#include "cli/configuration.hpp"

#include "cli/toml_file.hpp"
#include "net/loop.hpp"

namespace waybill::cli {
namespace {

Result<uint16_t> port_of(const TomlValue& value) {
  const auto port = value.is_false() ? 0 : value.integer(1, UINT16_MAX);
  if (!port) {
    return fail(Errc::malformed, "{}, or false to turn the listener off", port.error().text);
  }
  return *port;
}

Result<> add_proxies(Ports& ports, const TomlValue& value) {
  auto texts = value.texts();
  WAYBILL_TRY(texts);
  for (const std::string& text : *texts) {
    WAYBILL_TRY(assign(ports.proxy_from.emplace_back(), net::Network::parse(text)));
  }
  return {};
}

void add_ports(TomlFile& file, const std::string& section, Ports& ports) {
  file.add(section + ".bind", [&](const TomlValue& value) -> Result<> {
    WAYBILL_TRY(assign(ports.bind, value.text()));
    WAYBILL_TRY(net::is_loopback(ports.bind));
    return {};
  });
  file.add(section + ".port",
           [&](const TomlValue& value) { return assign(ports.plain, port_of(value)); });
  file.add(section + ".tls_port",
           [&](const TomlValue& value) { return assign(ports.tls, port_of(value)); });
  file.add(section + ".proxy_from",
           [&](const TomlValue& value) { return add_proxies(ports, value); });
}

void add_tls(TomlFile& file, const std::filesystem::path& folder, net::TlsSettings& tls) {
  const auto add_path = [&](const char* key, std::filesystem::path& path) {
    file.add(key, [&path, folder](const TomlValue& value) -> Result<> {
      auto text = value.text();
      WAYBILL_TRY(text);
      if (text->empty()) {
        return fail(Errc::malformed, "it must name a file");
      }
      path = folder / *text;
      return {};
    });
  };
  add_path("tls.certificate", tls.certificate);
  add_path("tls.key", tls.key);
  add_path("tls.client_ca", tls.client_ca);
  file.add("tls.client_certificates", [&](const TomlValue& value) {
    return assign(tls.client_certificates,
                  value.choice<net::ClientCertificates>({"none", "optional", "required"}));
  });
}

// Half a section must not pass for protection.
Result<> check_tls(const std::filesystem::path& file, const net::TlsSettings& tls) {
  const bool verifies = tls.client_certificates != net::ClientCertificates::none;
  if (tls.certificate.empty() && (verifies || !tls.key.empty() || !tls.client_ca.empty())) {
    return fail(Errc::malformed, "{}: [tls] needs tls.certificate", file.string());
  }
  if (verifies && tls.client_ca.empty()) {
    return fail(Errc::malformed,
                "{}: tls.client_certificates needs tls.client_ca, the authorities that sign them",
                file.string());
  }
  return {};
}

Result<> add_virtual_hosts(Configuration& configuration, const TomlValue& value) {
  WAYBILL_TRY(assign(configuration.virtual_hosts, value.texts()));
  for (const std::string& name : configuration.virtual_hosts) {
    if (name.empty() || name.size() > UINT8_MAX) {
      return fail(Errc::malformed, "a name must have 1 to 255 bytes");
    }
  }
  return {};
}

}  // namespace

Result<Configuration> read_configuration(const std::filesystem::path& file) {
  constexpr uint64_t tib = uint64_t{1} << 40;
  Configuration read;
  TomlFile toml;
  toml.add("virtual_hosts", [&](const TomlValue& value) { return add_virtual_hosts(read, value); });

  add_ports(toml, "amqp", read.amqp_ports);
  toml.add("amqp.heartbeat", [&](const TomlValue& value) -> Result<> {
    auto heartbeat = value.duration(0s, 12h);
    WAYBILL_TRY(heartbeat);
    read.amqp.heartbeat = std::chrono::ceil<std::chrono::seconds>(*heartbeat);
    return {};
  });
  toml.add("amqp.handshake_timeout", [&](const TomlValue& value) {
    return assign(read.amqp.handshake_timeout, value.duration(10ms, 1h));
  });

  add_ports(toml, "http", read.http_ports);
  toml.add("http.request_timeout", [&](const TomlValue& value) {
    return assign(read.http.request_timeout, value.duration(10ms, 1h));
  });
  add_tls(toml, file.parent_path(), read.tls);

  toml.add("limits.max_message_size", [&](const TomlValue& value) {
    return assign(read.engine.max_message_size, value.size(1, 512 * mib));
  });
  toml.add("limits.max_transaction_size", [&](const TomlValue& value) {
    return assign(read.engine.max_transaction_size, value.size(kib, tib));
  });
  toml.add("limits.backlog", [&](const TomlValue& value) {
    return assign(read.engine.backlog_limit, value.integer(0, INT64_MAX));
  });

  toml.add("storage.memory_budget", [&](const TomlValue& value) {
    return assign(read.memory_budget, value.size(2 * mib, tib));
  });
  toml.add("storage.disk_reserve", [&](const TomlValue& value) {
    return assign(read.disk_reserve, value.size(mib, 1024 * tib));
  });

  toml.add("log.level", [&](const TomlValue& value) {
    return assign(read.log_level, value.choice<LogLevel>({"debug", "info", "warning", "error"}));
  });

  WAYBILL_TRY(toml.read(file));
  WAYBILL_TRY(check_tls(file, read.tls));
  return read;
}

}  // namespace waybill::cli
