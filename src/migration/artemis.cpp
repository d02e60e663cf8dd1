#include "migration/artemis.hpp"

#include <ranges>

#include <boost/json/serialize.hpp>

#include "migration/topology.hpp"
#include "remote/files.hpp"
#include "remote/terminal.hpp"
#include "remote/yaml.hpp"

namespace waybill::migration {
namespace {

constexpr int64_t longest_reload_period_ms = 86'400'000;

// By the start of an element's name.
// clang-format off
constexpr auto advice = std::to_array<std::pair<Bytes, Bytes>>({
    {"acceptor", "each protocol has a port of its own, set in the configuration; there is no Core"},
    {"security", "define users and permissions, which go by names of queues and not by roles"},
    {"divert", "bind the other queue to the topic, or define a route on the bus"},
    {"bridge", "use an adapter, or an AMQP connector"},
    {"federation", "use an adapter, or an AMQP connector"},
    {"broker-connection", "use an adapter, or an AMQP connector"},
    {"cluster", "a Waybill cluster shares one PostgreSQL"},
    {"ha-policy", "a Waybill cluster shares one PostgreSQL"},
    {"connector", "a Waybill cluster shares one PostgreSQL"},
    {"broadcast-group", "a Waybill cluster shares one PostgreSQL"},
    {"discovery-group", "a Waybill cluster shares one PostgreSQL"},
    {"wildcard-addresses", "patterns have been read with the usual '.', '#' and '*'"},
    {"max-disk-usage", "set storage.disk_reserve in the configuration"},
    {"global-max", "set storage.memory_budget in the configuration"},
    {"id-cache-size", "set duplicates.capacity in the configuration"}});
constexpr auto needless = std::to_array<Bytes>({
    "name", "journal-", "paging-", "page-", "purge-page", "bindings-directory", "large-messages-",
    "critical-analyzer", "disk-scan", "persistence-enabled", "max-redelivery-records", "thread-pool",
    "scheduled-thread-pool"});
// clang-format on

class Import {
 public:
  explicit Import(const Element& core) {
    for (const Element& element : core.children) {
      const bool is_list = element.name == "addresses" || element.name == "queues" ||
                           element.name == "address-settings" || element.name == "broker-plugins";
      if (is_list || (element.name.ends_with('s') && has_named_items(element))) {
        std::ranges::for_each(element.children, [this](const Element& item) { take(item); });
      } else {
        take(element);
      }
    }
    definitions = topology_.definitions();
    if (!needless_.empty()) {
      findings.leave_out(core, needless_, "not needed");
    }
  }

  Findings findings;
  json::object definitions;
  std::string configuration;

 private:
  static std::string label_of(const Element& item) {
    return item.attribute("name") + item.attribute("match") + item.attribute("class-name");
  }

  static bool has_named_items(const Element& list) {
    return !list.children.empty() && !label_of(list.children.front()).empty();
  }

  void take(const Element& element) {
    const auto starts = [&](Bytes start) { return element.name.starts_with(start); };
    if (element.name == "address") {
      topology_.add_address(element);
    } else if (element.name == "queue") {
      topology_.add_old_queue(element);
    } else if (element.name == "address-setting") {
      topology_.add_settings(element);
    } else if (element.name == "broker-plugin" && is_message_plugin(element)) {
      take_message_plugin(element);
    } else if (std::ranges::any_of(needless, starts)) {
      needless_ += (needless_.empty() ? "" : ", ") + element.name;
    } else {
      const auto* known = std::ranges::find_if(advice, starts, &std::pair<Bytes, Bytes>::first);
      const std::string label = label_of(element);
      findings.leave_out(element, element.name + (label.empty() ? "" : " ") + label,
                         known != advice.end() ? known->second : "Waybill has no such thing");
    }
  }

  bool is_message_plugin(const Element& plugin) const {
    return configuration.empty() && plugin.attribute("class-name").ends_with("MessagePlugin");
  }

  // The plugin writes to the broker's own log.
  void take_message_plugin(const Element& plugin) {
    configuration = "[trace]\nlog = \"stdout\"\n";
    std::map<std::string, std::string> lines;
    for (const Element& property : plugin.children) {
      const std::string key = property.attribute("key");
      const std::string value = property.attribute("value");
      if (key == "CONFIG_PATH") {
        if (value.contains("${")) {
          findings.name(property, value);
        }
        lines["settings"] = json::serialize(json::string(value));  // TOML has JSON's escapes
      } else if (key == "RELOAD_CHECK_PERIOD_MS") {
        const int64_t period = findings.number(property, value, 0);
        if (period > 0 && period <= longest_reload_period_ms) {
          lines["reload_check_period_ms"] = std::to_string(period);
        } else {
          findings.leave_out(property, key, "it must be from 1 ms to a day");
        }
      } else {
        findings.leave_out(property, key, "the trace log has no such setting");
      }
    }
    for (const auto& [key, value] : std::views::reverse(lines)) {
      configuration += fmt::format("{} = {}\n", key, value);
    }
  }

  Topology topology_{findings};
  std::string needless_;
};

std::string as_comment(Bytes heading, Bytes text) {
  std::string comment = fmt::format("# {}\n", heading);
  for (const auto line : std::views::split(text, '\n')) {
    comment += line.empty() ? "\n" : fmt::format("#   {}\n", Bytes(line));
  }
  return comment;
}

}  // namespace

Result<> import_artemis(const ImportOptions& options) {
  const auto core = read_broker_xml(options.file);
  WAYBILL_TRY(core);
  const Import import(*core);
  WAYBILL_TRY(import.findings.outcome());
  if (std::error_code unknown; std::filesystem::exists(options.configuration, unknown)) {
    return fail(Errc::precondition_failed, "{} exists; name a new file", options.configuration);
  }

  std::string text;
  if (!options.configuration.empty()) {
    WAYBILL_TRY(remote::save(options.configuration, import.configuration, false));
  } else if (!import.configuration.empty()) {
    text = as_comment("For the broker's configuration file:", import.configuration);
    remote::note(
        "The MessagePlugin's settings belong in the broker's configuration file. They are "
        "in a comment at the top; --write-config FILE writes them out.");
  }
  WAYBILL_TRY(remote::save(options.output, text + remote::write_yaml(import.definitions), false));
  if (const auto& left_out = import.findings.left_out(); !left_out.empty()) {
    remote::note("Not carried over:");
    for (const std::string& line : left_out) {
      remote::note("  " + line);
    }
  }
  return {};
}

}  // namespace waybill::migration
