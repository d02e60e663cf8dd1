#include "cli/configuration.hpp"

#include <boost/algorithm/string/case_conv.hpp>

#include "cli/cluster_settings.hpp"
#include "definitions/form.hpp"
#include "net/loop.hpp"

namespace waybill::cli {
namespace {

using std::chrono::days;

constexpr uint64_t tib = uint64_t{1} << 40;
constexpr uint64_t most_disk = 1024 * tib;
constexpr Duration ten_years = days(3650);
constexpr Duration longest_duplicates_window = days(365);
constexpr int64_t most_duplicate_ids = 30'000'000;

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

void add_timeout(TomlFile& file, const std::string& key, Duration& timeout) {
  file.add(key, [&](const TomlValue& value) { return assign(timeout, value.duration(10ms, 1h)); });
}

Result<std::filesystem::path> path_of(const TomlValue& value, const std::filesystem::path& folder) {
  auto text = value.text();
  WAYBILL_TRY(text);
  if (text->empty()) {
    return fail(Errc::malformed, "it must name a file");
  }
  return folder / *text;
}

void add_tls(TomlFile& file, const std::filesystem::path& folder, net::TlsSettings& tls) {
  const auto add_path = [&](const char* key, std::filesystem::path& path) {
    file.add(key, [&](const TomlValue& value) { return assign(path, path_of(value, folder)); });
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

// One that no browser would send must not pass for a permission.
Result<> add_origins(Configuration& configuration, const TomlValue& value) {
  WAYBILL_TRY(assign(configuration.allowed_origins, value.texts()));
  for (const std::string& origin : configuration.allowed_origins) {
    const bool is_whole = origin.contains("://") && std::ranges::count(origin, '/') == 2 &&
                          !origin.ends_with('/') && !origin.contains('*');
    if (!is_whole && origin != "*") {
      return fail(Errc::malformed,
                  "'{}' is not an origin such as https://shop.example or http://localhost:8000, "
                  "with no path; * alone stands for all",
                  origin);
    }
  }
  return {};
}

void add_trace(TomlFile& file, const std::filesystem::path& folder, Configuration& read) {
  trace::LogOptions& log = read.trace.log;
  file.add("trace.log", [&](const TomlValue& value) {
    return assign(log.path, path_of(value, value.text() == "stdout" ? "" : folder));
  });
  file.add("trace.log_own_events",
           [&](const TomlValue& value) { return assign(log.own_events, value.flag()); });
  file.add("trace.log_max_size", [&](const TomlValue& value) {
    return assign(log.max_size, value.size(kib, most_disk));
  });
  file.add("trace.log_files",
           [&](const TomlValue& value) { return assign(log.files, value.integer(1, 1000)); });
  file.add("trace.settings", [&](const TomlValue& value) {
    return assign(read.trace.settings, path_of(value, folder));
  });
  file.add("trace.reload_check_period_ms", [&](const TomlValue& value) {
    return assign(read.trace.reload_check_period, value.integer(1, 24h / 1ms));
  });
  file.add("trace.keep", [&](const TomlValue& value) {
    return assign(read.trace_keep, value.duration(1s, ten_years));
  });
  file.add("trace.max_size", [&](const TomlValue& value) {
    return assign(read.trace_max_size, value.size(mib, most_disk));
  });
}

void add_duplicates(TomlFile& file, engine::Settings& engine) {
  file.add("duplicates.window", [&](const TomlValue& value) {
    return assign(engine.duplicates.window, value.duration(1s, longest_duplicates_window));
  });
  file.add("duplicates.capacity", [&](const TomlValue& value) {
    return assign(engine.duplicates.capacity, value.integer(1000, most_duplicate_ids));
  });
  file.add("duplicates.identical_a_minute", [&](const TomlValue& value) {
    return assign(engine.duplicates.identical_a_minute, value.integer(1, 1'000'000'000));
  });
}

Result<std::string> header_name(const std::string& text) {
  static const Pattern name = Pattern::compile(R"(^[A-Za-z][\w.-]{0,63}\z)").value();
  if (!name.matches(text)) {
    return fail(Errc::malformed, "'{}' is not a header's name of up to 64 letters, digits, - and _",
                text);
  }
  return boost::to_lower_copy(text);
}

// These would break a call, or give a sender's login to its recipients.
Result<> check_not_reserved(const std::string& name, bool is_prefix) {
  for (const Bytes own : {"authorization", "connection", "content-encoding", "content-length",
                          "content-type", "cookie", "expect", "host", "transfer-encoding"}) {
    if (is_prefix ? own.starts_with(name) : own == name) {
      return fail(Errc::malformed, "the header {} is HTTP's own", own);
    }
  }
  return {};
}

void add_bus(TomlFile& file, Configuration& read) {
  file.add("bus.prefix", [&](const TomlValue& value) -> Result<> {
    std::string& prefix = read.engine.envelope_prefix;
    WAYBILL_TRY(assign(prefix, value.text()));
    WAYBILL_TRY(assign(prefix, header_name(prefix)));
    return check_not_reserved(prefix, true);
  });
  file.add("bus.time_zone", [&](const TomlValue& value) -> Result<> {
    const auto name = value.text();
    WAYBILL_TRY(name);
    read.bus.time_zone_name = *name;
    return assign(read.bus.time_zone, TimeZone::find(*name));
  });
  const auto add_names = [&](const char* key, std::vector<std::string>& names) {
    file.add(key, [&](const TomlValue& value) -> Result<> {
      WAYBILL_TRY(assign(names, value.texts()));
      for (std::string& name : names) {
        WAYBILL_TRY(assign(name, header_name(name)));
        WAYBILL_TRY(check_not_reserved(name, false));
      }
      return {};
    });
  };
  add_names("bus.fields", read.bus.fields);
  add_names("bus.required", read.bus.required);
}

// Once the prefix is known. A required name that is not declared is one of the envelope's.
void give_stored_names(bus::Settings& bus, const std::string& prefix) {
  std::erase_if(bus.fields, [&](const std::string& name) { return name.starts_with(prefix); });
  for (std::string& name : bus.required) {
    if (std::ranges::count(bus.fields, name) == 0) {
      name.replace(0, name.starts_with(prefix) ? prefix.size() : 0, envelope::prefix);
    }
  }
}

void add_files(TomlFile& file, files::Settings& files) {
  file.add("files.public_address", [&](const TomlValue& value) -> Result<> {
    // Commas and spaces separate links.
    static const Pattern address =
        Pattern::compile(R"(^https?://[\w.:\[\]-]+(/[\w.~%/-]*)?\z)").value();
    std::string& text = files.public_address;
    WAYBILL_TRY(assign(text, value.text()));
    if (!address.matches(text)) {
      return fail(Errc::malformed, R"(it must be an address such as "https://bus.example")");
    }
    text.erase(text.find_last_not_of('/') + 1);
    return {};
  });
}

void add_programs(TomlFile& file, connectors::Settings& connectors) {
  file.add("programs", [&](const TomlValue& value) -> Result<> {
    const json::value programs = value.json();
    if (!programs.is_object()) {
      return fail(Errc::malformed, "it must be a section, written [programs]");
    }
    for (const auto& [name, line] : programs.get_object()) {
      if (auto set = assign(connectors.programs[name], read_command_line(line)); !set) {
        return fault_at(name, set.error());
      }
    }
    return {};
  });
}

void add_mqtt_limits(TomlFile& file, mqtt::Settings& mqtt) {
  const auto add = [&](const char* key, auto& limit, int64_t least, int64_t most) {
    file.add(key, [&limit, least, most](const TomlValue& value) {
      return assign(limit, value.integer(least, most));
    });
  };
  add("mqtt.max_topic_aliases", mqtt.max_topic_aliases, 0, 1000);
  add("mqtt.max_in_flight", mqtt.max_in_flight, 1, mqtt::Settings::highest_max_in_flight);
  add("mqtt.max_subscriptions", mqtt.max_subscriptions, 1, 1'000'000);
  add("mqtt.max_retained", mqtt.max_retained, 0, 50'000'000);
}

}  // namespace

Configuration configuration_keeping_all() {
  Configuration configuration{.trace_keep = ten_years, .trace_max_size = most_disk};
  configuration.engine.duplicates.window = longest_duplicates_window;
  configuration.engine.duplicates.capacity = most_duplicate_ids;
  return configuration;
}

Result<> read_with_common_tables(TomlFile& toml, const std::filesystem::path& file,
                                 Configuration& read, const std::function<Result<>()>& check) {
  const std::filesystem::path folder = file.parent_path();
  add_tls(toml, folder, read.tls);
  add_duplicates(toml, read.engine);
  add_bus(toml, read);
  add_files(toml, read.files);
  add_programs(toml, read.connectors);
  toml.add("limits.max_message_size", [&](const TomlValue& value) {
    return assign(read.engine.max_message_size, value.size(1, 512 * mib));
  });
  toml.add("storage.memory_budget", [&](const TomlValue& value) {
    return assign(read.memory_budget, value.size(2 * mib, tib));
  });
  toml.add("storage.disk_reserve", [&](const TomlValue& value) {
    return assign(read.disk_reserve, value.size(mib, most_disk));
  });

  add_log_keys(toml, folder, read.log, !read.engine.is_edge);

  read.connectors.home = std::filesystem::absolute(file).parent_path();
  WAYBILL_TRY(toml.read(file, check));
  WAYBILL_TRY(check_tls(file, read.tls));
  WAYBILL_TRY(check_log(file, read.log));
  give_stored_names(read.bus, read.engine.envelope_prefix);
  return {};
}

Result<uint16_t> add_port_offset(uint16_t port, int offset) {
  const int placed = port + offset;
  if (placed < 1 || placed > UINT16_MAX) {
    return fail(Errc::malformed, "port {} with --port-offset {} is not a port, which is 1 to 65535",
                port, offset);
  }
  return static_cast<uint16_t>(placed);
}

Result<std::vector<std::string>> read_command_line(const json::value& value) {
  std::vector<std::string> words;
  const auto is_word = [](const json::value& one) {
    return one.is_string() && !Bytes(one.get_string()).contains('\0');
  };
  if (!value.is_array() || value.get_array().empty() || value.at(0) == "" ||
      !std::ranges::all_of(value.get_array(), is_word)) {
    return fail(Errc::malformed,
                R"(it must be an executable and its arguments, such as ["df", "-h"])");
  }
  for (const json::value& word : value.get_array()) {
    words.emplace_back(word.get_string());
  }
  return words;
}

Result<Configuration> read_configuration(const std::filesystem::path& file) {
  Configuration read;
  const std::filesystem::path folder = file.parent_path();
  TomlFile toml;
  toml.add("virtual_hosts", [&](const TomlValue& value) { return add_virtual_hosts(read, value); });

  add_ports(toml, "amqp", read.amqp_ports);
  toml.add("amqp.heartbeat", [&](const TomlValue& value) -> Result<> {
    auto heartbeat = value.duration(0s, 12h);
    WAYBILL_TRY(heartbeat);
    read.amqp.heartbeat = std::chrono::ceil<std::chrono::seconds>(*heartbeat);
    return {};
  });
  add_timeout(toml, "amqp.handshake_timeout", read.amqp.handshake_timeout);

  add_ports(toml, "stomp", read.stomp_ports);
  add_timeout(toml, "stomp.handshake_timeout", read.stomp.handshake_timeout);
  toml.add("stomp.host_names",
           [&](const TomlValue& value) { return assign(read.stomp.host_names, value.texts()); });

  add_ports(toml, "openwire", read.openwire_ports);
  add_timeout(toml, "openwire.handshake_timeout", read.openwire.handshake_timeout);
  add_timeout(toml, "openwire.login_timeout", read.openwire.login_timeout);

  add_ports(toml, "mqtt", read.mqtt_ports);
  add_timeout(toml, "mqtt.handshake_timeout", read.mqtt.handshake_timeout);
  add_mqtt_limits(toml, read.mqtt);

  add_ports(toml, "http", read.http_ports);
  add_timeout(toml, "http.request_timeout", read.http.request_timeout);
  toml.add("http.allowed_origins",
           [&](const TomlValue& value) { return add_origins(read, value); });

  toml.add("limits.max_transaction_size", [&](const TomlValue& value) {
    return assign(read.engine.max_transaction_size, value.size(kib, tib));
  });
  toml.add("limits.backlog", [&](const TomlValue& value) {
    return assign(read.engine.backlog_limit, value.integer(0, INT64_MAX));
  });
  toml.add("limits.consumer_timeout", [&](const TomlValue& value) {
    return assign(read.engine.consumer_timeout, value.duration(0s, ten_years));
  });
  add_trace(toml, folder, read);
  add_cluster(toml, read.cluster);
  toml.add("backups.folder", [&](const TomlValue& value) {
    return assign(read.backups_folder, path_of(value, folder));
  });
  toml.add("connectors.folders", [&](const TomlValue& value) -> Result<> {
    auto paths = value.texts();
    WAYBILL_TRY(paths);
    for (const std::string& path : *paths) {
      read.connectors.folders.push_back(std::filesystem::absolute(folder / path));
    }
    return {};
  });

  WAYBILL_TRY(read_with_common_tables(toml, file, read));
  return read;
}

}  // namespace waybill::cli
