// `waybill list` and `waybill status`.
#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "remote/api.hpp"
#include "remote/rows.hpp"

namespace waybill::remote {
namespace {

// Where the API lists those of one virtual host.
enum class Scope : uint8_t { none, under_kind, under_vhost };

struct Listed {
  std::string name;
  Scope scope;
  std::vector<std::string> searched;  // by --name
  std::vector<std::string> columns;
};

const std::vector<Listed>& kinds() {
  using enum Scope;
  static const std::vector<std::string> policy = {"vhost",    "name",     "pattern",
                                                  "apply-to", "priority", "definition"};
  static const std::vector<Listed> all = {
      {"queues",
       under_kind,
       {"name"},
       {"vhost", "name", "messages_ready", "messages_unacknowledged", "messages_delayed",
        "messages_parked", "consumers", "durable", "policy"}},
      {"exchanges", under_kind, {"name"}, {"vhost", "name", "type", "durable", "policy"}},
      {"bindings",
       under_kind,
       {"source", "destination"},
       {"vhost", "source", "destination_type", "destination", "routing_key", "arguments"}},
      {"connections",
       under_vhost,
       {"name"},
       {"vhost", "name", "user", "protocol", "state", "channels", "connected_at"}},
      {"channels",
       under_vhost,
       {"name"},
       {"vhost", "name", "user", "consumer_count", "prefetch_count", "messages_unacknowledged"}},
      {"consumers",
       under_kind,
       {"queue.name", "consumer_tag"},
       {"queue.vhost", "queue.name", "consumer_tag", "channel_details.name", "prefetch_count",
        "ack_required"}},
      {"vhosts", none, {"name"}, {"name", "messages", "description"}},
      {"users", none, {"name"}, {"name", "tags"}},
      {"permissions", under_vhost, {"user"}, {"vhost", "user", "configure", "write", "read"}},
      {"topic-permissions", under_vhost, {"user"}, {"vhost", "user", "exchange", "write", "read"}},
      {"policies", under_kind, {"name"}, policy},
      {"operator-policies", under_kind, {"name"}, policy},
      {"retry-policies", none, {"name"}, {"name", "stages"}},
      {"groups", none, {"name"}, {"name", "members", "description"}},
      {"error-codes", none, {"code"}, {"code", "retry", "text.en", "text.ru"}},
      {"buckets", none, {"name"}, {"name", "writers", "readers", "notify", "keep_days"}},
      {"vhost-limits",
       under_kind,
       {"vhost"},
       {"vhost", "value.max-connections", "value.max-queues"}},
      {"tokens", none, {"name"}, {"id", "user", "name", "created_at", "expires_at"}},
      {"audit", none, {"user", "action"}, {"id", "timestamp", "user", "address", "action"}},
  };
  return all;
}

Result<std::string> path_for(const Listed& kind, const Options& options, const Listing& listing) {
  if (!options.vhost) {
    const bool limited = kind.name == "audit" && listing.limit != 0;
    return path_of({kind.name}) + (limited ? fmt::format("?limit={}", listing.limit) : "");
  }
  if (kind.scope == Scope::none) {
    return fail(Errc::malformed, "--vhost does not apply to {}", kind.name);
  }
  return kind.scope == Scope::under_kind ? path_of({kind.name, *options.vhost})
                                         : path_of({"vhosts", *options.vhost, kind.name});
}

// Only the rows tell which fields there are, and statistics may be missing from all of them.
Result<> check_column(const std::string& column, const Listed& kind, const json::value& rows) {
  if (items(rows).empty() || column.starts_with("message_stats")) {
    return {};
  }
  std::set<std::string_view> known(kind.columns.begin(), kind.columns.end());
  for (const json::value& row : items(rows)) {
    if (const json::object* object = row.if_object()) {
      for (const auto& member : *object) {
        known.insert(member.key());
      }
    }
  }
  if (known.contains(std::string_view(column).substr(0, column.find('.')))) {
    return {};
  }
  return fail(Errc::malformed, "{} have no column '{}'; the nearest is '{}'", kind.name, column,
              nearest(column, std::vector(known.begin(), known.end())));
}

bool precedes(const json::value& left, const json::value& right) {
  if (left.is_number() && right.is_number()) {
    return left.to_number<double>() < right.to_number<double>();
  }
  const auto rank = [](const json::value& value) {
    return std::pair(value.is_null() ? 0 : (value.is_number() ? 1 : 2), text_of(value));
  };
  return rank(left) < rank(right);
}

std::vector<const json::value*> select(const json::value& all, const Listed& kind,
                                       const Listing& listing) {
  std::vector<const json::value*> rows;
  for (const json::value& row : items(all)) {
    if (std::ranges::any_of(kind.searched, [&](const std::string& column) {
          return text_of(field(row, column)).contains(listing.name);
        })) {
      rows.push_back(&row);
    }
  }
  if (!listing.sort.empty()) {
    std::ranges::stable_sort(rows, [&](const json::value* left, const json::value* right) {
      return precedes(field(*left, listing.sort), field(*right, listing.sort));
    });
  }
  if (listing.reverse) {
    std::ranges::reverse(rows);
  }
  if (listing.limit != 0 && rows.size() > listing.limit) {
    rows.resize(listing.limit);
  }
  return rows;
}

}  // namespace

std::vector<std::string> listable_kinds() {
  std::vector<std::string> names;
  for (const Listed& kind : kinds()) {
    names.push_back(kind.name);
  }
  return names;
}

Result<> list(const Options& options, const Listing& listing) {
  const auto kind = std::ranges::find(kinds(), listing.kind, &Listed::name);
  ensure(kind != kinds().end());
  auto path = path_for(*kind, options, listing);
  WAYBILL_TRY(path);
  auto api = Api::open(options);
  WAYBILL_TRY(api);
  auto all = api->get(*path);
  WAYBILL_TRY(all);
  for (const std::string& column : listing.columns) {
    WAYBILL_TRY(check_column(column, *kind, *all));
  }
  if (!listing.sort.empty()) {
    WAYBILL_TRY(check_column(listing.sort, *kind, *all));
  }
  const auto rows = select(*all, *kind, listing);
  if (options.json) {
    return print(as_json(rows, listing.columns));
  }
  return print(as_table(rows, listing.columns.empty() ? kind->columns : listing.columns));
}

Result<> status(const Options& options) {
  auto api = Api::open(options);
  WAYBILL_TRY(api);
  auto overview = api->get("/overview");
  WAYBILL_TRY(overview);
  if (!overview->is_object()) {
    return fail(unreachable, "{} does not answer as a broker", api->address());
  }
  auto health = api->get("/health/checks/alarms");
  if (api->status() != 503) {
    WAYBILL_TRY(health);
  }
  if (options.json) {
    overview->get_object()["alarm"] = health ? json::value() : json::string(health.error().text);
    return print(indented_json(*overview));
  }
  const auto text = [&](std::string_view path) { return text_of(field(*overview, path)); };
  const auto number = [&](std::string_view path) { return text(path).empty() ? "0" : text(path); };
  Table table;
  table.add({"Broker", fmt::format("{} {} at {}", text("product_name"), text("product_version"),
                                   api->address())});
  table.add({"Node", text("node")});
  table.add({"Alarms", health ? "none" : health.error().text});
  table.add({"Connections", number("object_totals.connections")});
  table.add({"Channels", number("object_totals.channels")});
  table.add({"Consumers", number("object_totals.consumers")});
  table.add({"Exchanges", number("object_totals.exchanges")});
  table.add({"Queues", number("object_totals.queues")});
  table.add(
      {"Messages", fmt::format("{} ready, {} unacknowledged", number("queue_totals.messages_ready"),
                               number("queue_totals.messages_unacknowledged"))});
  table.add({"Rates", fmt::format("{}/s published, {}/s delivered",
                                  number("message_stats.publish_details.rate"),
                                  number("message_stats.deliver_get_details.rate"))});
  for (const json::value& listener : items(field(*overview, "listeners"))) {
    table.add({"Listener", fmt::format("{} on {} port {}", text_of(field(listener, "protocol")),
                                       text_of(field(listener, "ip_address")),
                                       text_of(field(listener, "port")))});
  }
  return print(table.text());
}

}  // namespace waybill::remote
