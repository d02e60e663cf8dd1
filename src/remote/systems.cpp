// `waybill systems`, `routes`, `alerts`, `adapters` and `system`.
#include <fmt/format.h>

#include "base/quantities.hpp"
#include "remote/api.hpp"
#include "remote/bus_commands.hpp"
#include "remote/rows.hpp"

namespace waybill::remote {
namespace {

// `summarize` makes a table's row of what the API gives.
Result<> show(const Options& options, const std::string& path, const Columns& columns,
              json::value (*summarize)(const json::value&)) {
  auto api = Api::open(options);
  WAYBILL_TRY(api);
  const auto all = api->get(path);
  WAYBILL_TRY(all);
  if (options.json) {
    return print(indented_json(*all));
  }
  json::array rows;
  for (const json::value& item : items(*all)) {
    rows.push_back(summarize(item));
  }
  return print(as_table(rows, columns));
}

std::string by_name(const BusChoice& choice) {
  return query_of({{"name", choice.name}});
}

json::object counts_of(const json::value& item) {
  return {{"waiting", field(item, "messages_ready")},
          {"in_flight", field(item, "messages_unacknowledged")},
          {"retrying", field(item, "messages_delayed")},
          {"parked", field(item, "messages_parked")}};
}

std::string trouble_of(const json::value& owner) {
  if (field(owner, "link.state") == "down") {
    return fmt::format("since {}: the link is down: {}",
                       local_time(number_of(field(owner, "link.since"))),
                       text_of(field(owner, "link.cause")));
  }
  const json::value& since = field(owner, "delivery.unreachable_since");
  return since.is_null() ? ""
                         : fmt::format("since {}: {}", local_time(number_of(since)),
                                       text_of(field(owner, "delivery.cause")));
}

json::value system_row(const json::value& system) {
  json::object row = counts_of(system);
  row.insert({{"address", field(system, "address")},
              {"user", field(system, "user")},
              {"groups", field(system, "member_of")},
              {"state", field(system, "state")},
              {"trouble", trouble_of(system)}});
  return row;
}

std::string names_of(const json::value& steps) {
  std::vector<std::string_view> names;
  for (const json::value& step : items(steps)) {
    for (const auto& member : members(step)) {
      names.emplace_back(member.key());
    }
  }
  return fmt::to_string(fmt::join(names, ","));
}

json::value route_row(const json::value& route) {
  std::vector<std::string> conditions;
  for (const auto& condition : members(field(route, "when"))) {
    std::string name(condition.key());
    std::ranges::replace(name, '_', '-');
    conditions.push_back(name + "=" + cell(condition.value(), {}));
  }
  json::array recipients;
  for (const json::value& one : items(field(route, "to"))) {
    recipients.emplace_back(one.is_object() ? fmt::format("{}({})", text_of(field(one, "address")),
                                                          names_of(field(one, "steps")))
                                            : text_of(one));
  }
  std::string trouble;
  for (const json::value& queue : items(field(route, "queues"))) {
    trouble = trouble.empty() ? trouble_of(queue) : trouble;
  }
  json::object row = counts_of(route);
  row.insert({{"name", field(route, "name")},
              {"when", conditions.empty() ? "(any)" : fmt::to_string(fmt::join(conditions, " "))},
              {"steps", names_of(field(route, "steps"))},
              {"to", recipients},
              {"trouble", trouble}});
  return row;
}

json::value adapter_row(const json::value& health) {
  json::object row{{"version", field(health, "adapter.version")}};
  for (const char* key : {"address", "state", "reason"}) {
    row[key] = field(health, key);
  }
  for (const char* part : {"link", "adapter", "publication", "system"}) {
    row[part] = field(field(health, part), "state");
  }
  if (field(health, "adapter.blocked") == true && row["adapter"] == "up") {
    row["adapter"] = "blocked";
  }
  for (const auto& [key, count] : members(field(health, "backlog"))) {
    row[key] = count;
  }
  return row;
}

// A line for each field that says something.
void add_fields(Table& table, const std::string& path, const json::value& value) {
  for (const auto& [key, inner] : members(value)) {
    add_fields(table, (path.empty() ? "" : path + ".") + std::string(key), inner);
  }
  for (const json::value& item : items(value)) {
    add_fields(table,
               fmt::format("{}.{}", text_of(field(item, "role")), text_of(field(item, "name"))),
               item);
  }
  if (path.starts_with("disk.") && value.is_number()) {
    table.add({path, format_size(number_of(value))});
    return;
  }
  const bool is_time = path.ends_with("since") || path.ends_with("_at") || path == "last_seen" ||
                       path.ends_with("last_success");
  if (const std::string text = value.is_primitive() ? cell(value, is_time ? "since" : "") : "";
      !text.empty()) {
    table.add({path, text});
  }
}

// "systems" gives "there is no system 'NAME'".
Result<> call_for(const Options& options, std::string method, std::string_view kind,
                  const std::string& name, std::string_view ending = "") {
  auto api = Api::open(options);
  WAYBILL_TRY(api);
  const auto answer = api->call({std::move(method), path_of({kind, name}).append(ending)});
  if (!answer && api->status() == 404) {
    return fail(Errc::not_found, "there is no {} '{}'", kind.substr(0, kind.size() - 1), name);
  }
  WAYBILL_TRY(answer);
  return {};
}

}  // namespace

Result<> list_systems(const Options& options, const BusChoice& choice) {
  return show(options, "/systems" + by_name(choice),
              {"address", "user", "groups", "state", "waiting", "in_flight", "retrying", "parked",
               "trouble"},
              system_row);
}

Result<> list_routes(const Options& options, const BusChoice& choice) {
  return show(options, "/routes" + by_name(choice),
              {"name", "when", "steps", "to", "waiting", "retrying", "parked", "trouble"},
              route_row);
}

Result<> list_alerts(const Options& options, const BusChoice& choice) {
  Columns columns{"id", "raised_at", "severity", "kind", "subject", "count", "silenced_to", "text"};
  if (choice.all) {
    columns.insert(columns.begin() + 2, "resolved_at");
  }
  return show(options, "/alerts" + by_name(choice) + (choice.all ? "" : "&state=open"), columns,
              [](const json::value& alert) {
                json::object row = alert.as_object();
                const int64_t until = number_of(field(alert, "silenced_until"));
                row["silenced_to"] = until > 0 ? local_time(until) : "";
                return json::value(std::move(row));
              });
}

Result<> list_silences(const Options& options) {
  return show(options, "/silences", {"id", "until", "kind", "subject", "user", "comment"},
              [](const json::value& silence) { return silence; });
}

Result<> show_adapters(const Options& options, const BusChoice& choice) {
  if (choice.name.empty()) {
    return show(options, "/adapters" + (choice.kind.empty() ? "" : "?state=" + choice.kind),
                {"address", "state", "link", "adapter", "publication", "system", "to_hub",
                 "to_system", "at_hub", "version", "reason"},
                adapter_row);
  }
  auto api = Api::open(options);
  WAYBILL_TRY(api);
  const auto health = api->get(path_of({"adapters", choice.name}));
  WAYBILL_TRY(health);
  Table table;
  table.add({"field", "value"});
  add_fields(table, "", *health);
  return print(options.json ? indented_json(*health) : table.text());
}

Result<> order_adapter(const Options& options, const BusChoice& choice) {
  auto api = Api::open(options);
  WAYBILL_TRY(api);
  if (choice.kind == "forget") {
    WAYBILL_TRY(api->call({"DELETE", path_of({"adapters", choice.name})}));
    return print("Forgotten\n");
  }
  WAYBILL_TRY(api->call({"POST", path_of({"adapters", choice.name, choice.kind})}));
  const char* going_on = choice.kind == "retry" ? "Retrying" : "Restarting";
  return print(fmt::format("{}\n", choice.kind == "unblock" ? "Unblocked" : going_on));
}

Result<> pause_system(const Options& options, const BusChoice& choice) {
  WAYBILL_TRY(call_for(options, "POST", "systems", choice.name, "/pause"));
  return print(fmt::format("Paused. Its messages wait until: waybill system resume {}\n",
                           shell_word(choice.name)));
}

Result<> resume_system(const Options& options, const BusChoice& choice) {
  WAYBILL_TRY(call_for(options, "POST", "systems", choice.name, "/resume"));
  return print("Resumed\n");
}

Result<> restart_connectors(const Options& options, const BusChoice& choice) {
  WAYBILL_TRY(call_for(options, "POST", "systems", choice.name, "/restart-connectors"));
  return print("Restarted\n");
}

Result<> restart_node(const Options& options, const BusChoice& choice) {
  WAYBILL_TRY(call_for(options, "POST", "nodes", choice.name, "/restart"));
  return print("Restarting\n");
}

Result<> remove_from_bus(const Options& options, const BusChoice& choice) {
  return call_for(options, "DELETE", choice.kind, choice.name);
}

}  // namespace waybill::remote
