#include "cli/cluster_settings.hpp"

#include "base/pattern.hpp"
#include "cli/configuration.hpp"
#include "cli/process.hpp"
#include "engine/home.hpp"
#include "net/loop.hpp"

namespace waybill::cli {
namespace {

constexpr const char* database_variable = "WAYBILL_CLUSTER_DATABASE";

Result<> check_node_name(const std::string& name) {
  static const Pattern pattern = Pattern::compile(R"(^[A-Za-z0-9][\w.@-]{0,62}\z)").value();
  if (!pattern.matches(name)) {
    return fail(Errc::malformed,
                "a node's name must have 1 to 63 letters, digits and any of - _ . @, and start "
                "with a letter or a digit");
  }
  return {};
}

Result<> check_host(const std::string& host) {
  static const Pattern name = Pattern::compile(R"(^[A-Za-z0-9][\w.-]{0,252}\z)").value();
  if (host == "0.0.0.0" || host == "::" || (!net::is_loopback(host) && !name.matches(host))) {
    return fail(Errc::malformed,
                "it must be the IP address or the name at which other nodes reach this one, with "
                "no port");
  }
  return {};
}

// libpq would take a part of such a password for the host, and quote it in its complaints.
Result<> check_password_is_escaped(const std::string& database) {
  static const Pattern unescaped = Pattern::compile(R"(^postgres(ql)?://[^?]*[@/][^?]*@)").value();
  if (unescaped.matches(database)) {
    return fail(Errc::malformed,
                "in the URI of the cluster's database, a name or a password must have %40 for @ "
                "and %2F for /");
  }
  return {};
}

}  // namespace

void add_cluster(TomlFile& file, membership::Settings& settings) {
  const auto add = [&](const char* key, TomlFile::Setter setter) {
    file.add(std::string("cluster.") + key,
             [&settings, set = std::move(setter)](const auto& value) {
               settings.is_configured = true;
               return set(value);
             });
  };
  add("database", [&](const TomlValue& value) { return assign(settings.database, value.text()); });
  add("node", [&](const TomlValue& value) -> Result<> {
    WAYBILL_TRY(assign(settings.node, value.text()));
    return check_node_name(settings.node);
  });
  add("single_database", [&](const TomlValue& value) {
    return assign(settings.is_single_database.emplace(), value.flag());
  });
  add("journals", [&](const TomlValue& value) {
    return assign(settings.journals.emplace(), value.integer(1, engine::most_homes));
  });
  add("journal_max_size", [&](const TomlValue& value) {
    return assign(settings.journal_max_size, value.size(64 * mib, uint64_t{1} << 50));
  });
  add("rebalance",
      [&](const TomlValue& value) { return assign(settings.rebalances, value.flag()); });
  add("lease",
      [&](const TomlValue& value) { return assign(settings.lease, value.duration(1s, 5min)); });
  add("host", [&](const TomlValue& value) -> Result<> {
    WAYBILL_TRY(assign(settings.host, value.text()));
    return check_host(settings.host);
  });
  add("bind", [&](const TomlValue& value) -> Result<> {
    WAYBILL_TRY(assign(settings.bind, value.text()));
    WAYBILL_TRY(net::is_loopback(settings.bind));
    return {};
  });
  add("port",
      [&](const TomlValue& value) { return assign(settings.port, value.integer(1, UINT16_MAX)); });
  add("public_port", [&](const TomlValue& value) {
    return assign(settings.public_port, value.integer(1, UINT16_MAX));
  });
}

Result<> complete_cluster_settings(membership::Settings& settings, const ServeOptions& options) {
  if (const char* database = std::getenv(database_variable)) {
    settings.database = *database != '\0' ? database : settings.database;
    unsetenv(database_variable);  // a connector's program would inherit it
  }
  settings.database = options.cluster.empty() ? settings.database : options.cluster;
  if (settings.database.empty()) {
    // It must not pass for a node of the cluster, and keep messages to itself.
    if (settings.is_configured || !options.node.empty()) {
      return fail(Errc::malformed, "a cluster's node needs cluster.database, --cluster or {}",
                  database_variable);
    }
    return {};
  }
  WAYBILL_TRY(check_password_is_escaped(settings.database));
  settings.is_single_database = settings.is_single_database.value_or(options.dev);
  settings.node = options.node.empty() ? settings.node : options.node;
  settings.node = settings.node.empty() ? host_name() : settings.node;
  WAYBILL_TRY(check_node_name(settings.node));
  return assign(settings.port, add_port_offset(settings.port, options.port_offset));
}

}  // namespace waybill::cli
