#include "cli/configuration.hpp"

#include "cli/toml_file.hpp"
#include "net/loop.hpp"

namespace waybill::cli {
namespace {

void add_listener(TomlFile& file, const std::string& section, net::Address& address) {
  file.add(section + ".bind", [&](const TomlValue& value) -> Result<> {
    WAYBILL_TRY(assign(address.host, value.text()));
    WAYBILL_TRY(net::is_loopback(address.host));
    return {};
  });
  file.add(section + ".port", [&](const TomlValue& value) {
    return assign(address.port, value.integer(1, UINT16_MAX));
  });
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

  add_listener(toml, "amqp", read.amqp_address);
  toml.add("amqp.heartbeat", [&](const TomlValue& value) -> Result<> {
    auto heartbeat = value.duration(0s, 12h);
    WAYBILL_TRY(heartbeat);
    read.amqp.heartbeat = std::chrono::ceil<std::chrono::seconds>(*heartbeat);
    return {};
  });
  toml.add("amqp.handshake_timeout", [&](const TomlValue& value) {
    return assign(read.amqp.handshake_timeout, value.duration(10ms, 1h));
  });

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
  return read;
}

}  // namespace waybill::cli
