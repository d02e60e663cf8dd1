// The settings of `waybill serve`, and the TOML file that changes them. Any thread.
#pragma once

#include <filesystem>

#include "bus/settings.hpp"
#include "cli/logging.hpp"
#include "cli/toml_file.hpp"
#include "connectors/settings.hpp"
#include "files/settings.hpp"
#include "membership/settings.hpp"
#include "net/http.hpp"
#include "net/proxy_header.hpp"
#include "net/tls_context.hpp"
#include "protocols/amqp/handshake.hpp"
#include "protocols/mqtt/server.hpp"
#include "protocols/openwire/server.hpp"
#include "protocols/stomp/server.hpp"
#include "trace/tracer.hpp"

namespace waybill::cli {

// Where one protocol listens. A port of zero is turned off.
struct Ports {
  uint16_t plain = 0;
  uint16_t tls = 0;
  std::string bind = "127.0.0.1";
  std::vector<net::Network> proxy_from;
};

struct Configuration {
  std::vector<std::string> virtual_hosts;
  Ports amqp_ports{5672, 5671};
  Ports stomp_ports{61613, 61614};
  Ports mqtt_ports{1883, 8883};
  Ports openwire_ports{61616, 61617};
  Ports http_ports{15672, 15671};
  net::TlsSettings tls;
  amqp::Settings amqp;
  stomp::Settings stomp;
  mqtt::Settings mqtt;
  openwire::Settings openwire;
  net::HttpSettings http;
  std::vector<std::string> allowed_origins;
  engine::Settings engine;
  bus::Settings bus;
  files::Settings files;
  std::filesystem::path backups_folder;  // empty: `backups` in the data folder
  connectors::Settings connectors;
  membership::Settings cluster;
  std::optional<size_t> memory_budget;   // otherwise the usual one for each engine
  std::optional<uint64_t> disk_reserve;  // otherwise it follows from the size of the disk
  LogSettings log;
  trace::Tracer::Options trace;
  Duration trace_keep = trace::StoreLimits().keep;
  std::optional<uint64_t> trace_max_size;  // otherwise it follows from the size of the disk
};

// For a command that is not told the broker's configuration: it forgets nothing that any would
// keep.
Configuration configuration_keeping_all();

// A mistake is reported as "FILE:LINE: …".
Result<Configuration> read_configuration(const std::filesystem::path& file);

// Reads the keys that `toml` has, and the tables that a hub's file shares with an adapter's.
Result<> read_with_common_tables(TomlFile& toml, const std::filesystem::path& file,
                                 Configuration& read, const std::function<Result<>()>& check = {});
Result<uint16_t> add_port_offset(uint16_t port, int offset);
// An executable and its arguments.
Result<std::vector<std::string>> read_command_line(const boost::json::value& value);

}  // namespace waybill::cli
