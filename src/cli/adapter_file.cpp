// The parts that are like definitions are read as JSON, by the definitions' own readers. No error
// quotes a value that may hold a password.
#include "cli/adapter_file.hpp"

#include "base/quantities.hpp"
#include "base/text.hpp"
#include "connectors/connectors.hpp"
#include "definitions/bus_fields.hpp"
#include "definitions/pem.hpp"
#include "definitions/retry_policies.hpp"
#include "remote/definitions_file.hpp"

namespace waybill::cli {
namespace {

using definitions::spelling;
using definitions::take_within;

constexpr uint16_t usual_port = 15680;
constexpr size_t most_urls = 16;
constexpr size_t usual_memory_budget = 2 * mib;
// The hub filters again, so this only has to catch what a system repeats soon.
constexpr uint64_t usual_duplicates_capacity = 100'000;

Result<> read_listen(const TomlValue& value, Ports& ports) {
  const std::string text = value.text().value_or("");
  const size_t colon = text.rfind(':');
  ports.plain = parse_number<uint16_t>(Bytes(text).substr(colon + 1)).value_or(0);
  ports.bind = text.substr(0, colon);
  if (ports.bind.starts_with('[') && ports.bind.ends_with(']')) {
    ports.bind = ports.bind.substr(1, ports.bind.size() - 2);
  }
  if (colon == std::string::npos || ports.plain == 0 || !net::is_loopback(ports.bind)) {
    return fail(Errc::malformed, R"(it must be an IP address and a port, such as "127.0.0.1:{}")",
                usual_port);
  }
  return {};
}

Result<> read_urls(const TomlValue& value, std::vector<std::string>& urls) {
  WAYBILL_TRY(assign(urls, value.texts()));
  if (urls.empty() || urls.size() > most_urls) {
    return fail(Errc::malformed, "it must have 1 to {} addresses", most_urls);
  }
  for (size_t at = 0; at < urls.size(); ++at) {
    if (const auto checked = net::check_base_url(urls[at]); !checked) {
      return fault_at(std::to_string(at), checked.error());
    }
  }
  return {};
}

Result<> read_retry(const TomlValue& value, engine::RetryPolicy& retry) {
  const json::value policy = json::object{{"name", "hub"}, {"stages", value.json()}};
  Form form(policy);
  retry = definitions::read_retry_policy(form);
  if (auto read = form.finish(true); !read) {
    read.error().field.erase(0, Bytes("/stages").size());
    return read;
  }
  return retry.stages.empty() ? fail(Errc::malformed, "it needs a stage") : Result<>();
}

Result<adapter::Command> read_command(const json::value& value) {
  adapter::Command command;
  if (!value.is_object()) {
    WAYBILL_TRY(assign(command.run, read_command_line(value)));
    return command;
  }
  Form form(value);
  const json::value* run = form.find("run");
  form.check("run", assign(command.run, read_command_line(run != nullptr ? *run : json::value())));
  command.restarts = form.flag("restarts", false);
  const std::string timeout =
      definitions::read_span(form, "timeout", fmt::format("{}ms", command.timeout.count()), 24h);
  WAYBILL_TRY(form.finish(true));
  command.timeout = parse_duration(timeout).value();
  return command;
}

Result<> read_commands(const json::value& commands, adapter::Configuration& read) {
  if (!commands.is_object()) {
    return fail(Errc::malformed, "it must be a section, written [commands]");
  }
  for (const auto& [name, value] : commands.get_object()) {
    if (auto set = assign(read.commands[name], read_command(value)); !set) {
      return fault_at(name, set.error());
    }
  }
  return {};
}

std::string read_password(Form& form, Bytes key, std::optional<Bytes> fallback) {
  std::string password = form.text(key, fallback);
  if (password.empty() || password.size() > engine::max_password_size) {
    form.complain(key, fmt::format("must have 1 to {} bytes", engine::max_password_size));
  }
  return password;
}

// It takes the key out, since a definition has no such thing.
std::string take_rest_prefix(Form& form, json::object& publication) {
  const json::value whole = publication;
  Form its(whole);
  const Bytes key = spelling(its, "rest-prefix", "rest_prefix");
  std::string prefix = its.text(key, its.text("url"));
  if (publication.erase(key) > 0) {
    its.check(key, net::Url::parse(prefix));
    if (const auto finished = its.finish(false); !finished) {
      take_within(form, "publication", finished.error());
    }
  }
  return prefix;
}

class Reader {
 public:
  explicit Reader(const std::filesystem::path& file) : file_(file) {}

  Result<AdapterFile> read() {
    Configuration& node = read_.node;
    node.amqp_ports = node.stomp_ports = node.mqtt_ports = node.openwire_ports = {};
    node.http_ports = {usual_port};
    node.engine.is_edge = true;
    node.engine.duplicates.capacity = usual_duplicates_capacity;
    node.memory_budget = usual_memory_budget;
    node.connectors.allows_any_folder = true;
    add_keys();
    WAYBILL_TRY(read_with_common_tables(toml_, file_, node, [this] { return check(); }));
    if (!node.tls.certificate.empty()) {
      std::swap(node.http_ports.plain, node.http_ports.tls);
    }
    if (!names_a_proxy_) {
      WAYBILL_TRY(assign(read_.adapter.hub.proxy, net::ProxyChoice::from_environment()));
    }
    read_.adapter.bus = node.bus;
    read_.adapter.connectors = node.connectors;
    return std::move(read_);
  }

 private:
  void add_keys() {
    const auto keep = [&](const char* path, json::object& into, const char* key) {
      toml_.add(path, [&into, key](const TomlValue& value) {
        into[key] = value.json();
        return Result<>();
      });
    };
    keep("system", own_, "system");
    keep("hub.user", own_, "user");
    keep("hub.password", own_, "password");
    keep("local_password", own_, "local-password");
    for (const char* key : delivery_keys) {
      keep(key, own_, key);
    }
    keep("hub.ca_file", tls_, "ca-file");
    keep("hub.certificate_file", tls_, "certificate-file");
    keep("hub.key_file", tls_, "key-file");
    toml_.add("systems", [&](const TomlValue& value) -> Result<> {
      further_ = value.json();
      return further_.is_array() ? Result<>()
                                 : fail(Errc::malformed, "each must be written [[systems]]");
    });
    adapter::HubSettings& hub = read_.adapter.hub;
    toml_.add("listen",
              [&](const TomlValue& value) { return read_listen(value, read_.node.http_ports); });
    toml_.add("hub.urls", [&](const TomlValue& value) { return read_urls(value, hub.urls); });
    toml_.add("hub.retry", [&](const TomlValue& value) { return read_retry(value, hub.retry); });
    toml_.add("hub.proxy", [&](const TomlValue& value) {
      names_a_proxy_ = true;
      return value.is_false() ? Result<>()
                              : assign(hub.proxy, net::ProxyChoice::of(value.text().value_or("")));
    });
    toml_.add("health.backlog_age", [&](const TomlValue& value) {
      return assign(read_.adapter.backlog_age, value.duration(1s, 30 * 24h));
    });
    adapter::CopyBounds& copies = read_.adapter.copies;
    toml_.add("files.max_size", [&](const TomlValue& value) {
      return assign(copies.max_size, value.size(0, INT64_MAX));
    });
    toml_.add("files.keep", [&](const TomlValue& value) {
      return assign(copies.keep, value.duration(1s, 3650 * 24h));
    });
    toml_.add("commands",
              [&](const TomlValue& value) { return read_commands(value.json(), read_.adapter); });
  }

  Result<> check() {
    if (auto own = add_system(own_, "system"); !own) {
      const Error& error = own.error();
      return error.field == "/user" || error.field == "/password" ? fault_at("hub", error) : own;
    }
    if (read_.adapter.hub.urls.empty()) {
      return fault_at("hub", {Errc::malformed, "'urls' is missing"});
    }
    if (const auto tls = read_hub_tls(); !tls) {
      return fault_at("hub", tls.error());
    }
    for (size_t at = 0; at < further_.get_array().size(); ++at) {
      if (const auto added = add_system(further_.at(at), "address"); !added) {
        return fault_at("systems", fault_at(std::to_string(at), added.error()).error());
      }
    }
    return {};
  }

  Result<> read_hub_tls() {
    json::value texts = tls_;
    if (auto taken = remote::take_in_files(texts, "/tls", file_.parent_path()); !taken) {
      taken.error().field.erase(0, Bytes("/tls").size());
      return std::unexpected(taken.error());
    }
    Form form(texts);
    net::TlsClient::Settings& tls = read_.adapter.hub.tls;
    tls = {form.text("ca", ""), form.text("certificate", ""), form.text("key", "")};
    if (tls_.contains("ca-file")) {
      form.check("ca-file", definitions::check_certificates(tls.authorities));
    }
    if (tls_.contains("certificate-file")) {
      form.check("certificate-file", definitions::check_certificates(tls.certificate));
      form.check(
          tls.key.empty() ? "certificate-file" : "key-file",
          definitions::check_key(tls.key.empty() ? tls.certificate : tls.key, tls.certificate));
    } else if (tls_.contains("key-file")) {
      form.complain("key-file", "needs a 'certificate-file'");
    }
    return form.finish(false);
  }

  Result<> add_system(json::value keys, Bytes address_key) {
    WAYBILL_TRY(remote::take_in_files(keys, "", file_.parent_path()));
    Form form(keys);
    adapter::SystemSettings system{form.name(address_key), form.name("user")};
    form.check(address_key, definitions::check_address(system.address));
    if (system.user.contains(':')) {
      form.complain("user", "cannot have a colon");
    }
    for (const adapter::SystemSettings& other : read_.adapter.systems) {
      if (other.address == system.address || other.user == system.user) {
        form.complain(other.address == system.address ? address_key : "user",
                      "is that of another system in this file");
      }
    }
    system.password = read_password(form, "password", std::nullopt);
    system.local_password =
        read_password(form, spelling(form, "local-password", "local_password"), system.password);
    for (const char* key : delivery_keys) {
      if (const json::value* value = form.find(key)) {
        system.delivery[key] = *value;
      }
    }
    if (json::value* given = system.delivery.if_contains("publication");
        given != nullptr && given->is_object()) {
      system.rest_prefix = take_rest_prefix(form, given->get_object());
    }
    WAYBILL_TRY(form.finish(true));
    WAYBILL_TRY(connectors::check_connectors(system.delivery, read_.node.connectors));
    read_.adapter.systems.push_back(std::move(system));
    return {};
  }

  static constexpr std::array delivery_keys{"publication", "recipient", "sources"};

  const std::filesystem::path& file_;
  TomlFile toml_;
  AdapterFile read_;
  json::object own_;  // the keys of the file's own system
  json::object tls_;
  json::value further_ = json::array();
  bool names_a_proxy_ = false;
};

}  // namespace

Result<AdapterFile> read_adapter_file(const std::filesystem::path& file) {
  return Reader(file).read();
}

}  // namespace waybill::cli
