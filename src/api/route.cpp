#include "api/route.hpp"

#include "api/handlers.hpp"
#include "api/schedules.hpp"
#include "definitions/alerting.hpp"
#include "definitions/schedules.hpp"

namespace waybill::api {
namespace {

using enum engine::Role;
using enum Scope;
namespace kinds = definitions;

// The first that fits is taken, so a fixed segment stands before a parameter in its place.
// clang-format off
constexpr auto table = std::to_array<Route>({
  {"GET", "openapi.json", management, none, show_openapi, "This description"},
  {"GET", "overview", management, none, show_overview, "Totals, rates and listeners"},
  {"GET", "status", monitoring, none, show_status, "What is well, and what is not"},
  {"GET", "metrics", monitoring, none, show_metrics, "Figures in Prometheus's text format"},
  {"GET", "session", management, anyone, show_session, "The cookie's session, if any"},
  {"POST", "session", management, anyone, start_session, "Log in, and get a cookie"},
  {"DELETE", "session", management, anyone, end_session, "Log out"},
  {"GET", "whoami", management, none, show_caller, "The caller and its tags"},
  {"GET", "extensions", management, none, list_nothing, "Always empty"},
  {"GET", "cluster-name", management, none, show_cluster_name, "The broker's name"},
  {"PUT", "cluster-name", administrator, none, put_cluster_name, "Name the broker"},
  {"GET", "nodes", monitoring, none, list_nodes, "The nodes"},
  {"GET", "nodes/{name}", monitoring, none, show_node, "A node"},
  {"POST", "nodes/{name}/restart", administrator, none, restart_node, "Restart a node"},
  {"GET", "cluster", monitoring, none, show_cluster, "The nodes, journals and database"},
  {"POST", "cluster/rebalance", administrator, none, rebalance_cluster,
   "Spread the journals evenly over the nodes"},
  {"POST", "cluster/nodes/{name}/retire", administrator, none, retire_node,
   "Have a node hand its journals over and leave"},

  {"GET", "aliveness-test/{vhost}", management, use, test_aliveness, "Pass a message through"},
  {"GET", "health/checks/alarms", management, none, check_alarms, "Whether the disk has room"},
  {"GET", "health/checks/local-alarms", management, none, check_alarms, "The same"},
  {"GET", "health/checks/trace", management, none, check_trace, "Whether tracing works"},
  {"GET", "health/checks/virtual-hosts", management, none, check_in_service, "Whether it serves"},
  {"GET", "health/checks/is-in-service", management, none, check_in_service, "The same"},
  {"GET", "health/checks/ready-to-serve-clients", management, none, check_in_service, "The same"},
  {"GET", "health/checks/node-is-quorum-critical", management, none, check_in_service, "The same"},
  {"GET", "health/checks/port-listener/{port}", management, none, check_port,
   "Whether it listens on a port"},
  {"GET", "health/checks/protocol-listener/{protocol}", management, none, check_protocol,
   "Whether it listens for a protocol"},
  {"GET", "health/checks/certificate-expiration/{within}/{unit}", management, none,
   check_certificate, "Whether its certificate lasts that long"},

  {"GET", "vhosts", management, none, list_hosts, "The virtual hosts"},
  {"GET", "vhosts/{name}", administrator, none, show_host, "A virtual host"},
  {"PUT", "vhosts/{name}", administrator, none, put_host, "Add or change a virtual host",
   kinds::vhosts},
  {"DELETE", "vhosts/{name}", administrator, none, delete_item,
   "Delete a virtual host and all in it", kinds::vhosts},
  {"GET", "vhosts/{vhost}/permissions", administrator, none, list_items,
   "The permissions in a virtual host", kinds::permissions},
  {"GET", "vhosts/{vhost}/topic-permissions", administrator, none, list_items,
   "The topic permissions in a virtual host", kinds::topic_permissions},
  {"GET", "vhosts/{vhost}/connections", management, view, list_connections,
   "The connections to a virtual host"},
  {"GET", "vhosts/{vhost}/channels", management, view, list_channels,
   "The channels in a virtual host"},
  {"GET", "vhost-limits", management, none, list_limits, "The limits of all virtual hosts"},
  {"GET", "vhost-limits/{vhost}", management, view, list_limits, "A virtual host's limits"},
  {"GET", "vhost-limits/{vhost}/{name}", administrator, none, show_item, "A limit",
   kinds::vhost_limits},
  {"PUT", "vhost-limits/{vhost}/{name}", administrator, none, put_limit, "Set a limit",
   kinds::vhost_limits},
  {"DELETE", "vhost-limits/{vhost}/{name}", administrator, none, delete_item, "Lift a limit",
   kinds::vhost_limits},

  {"GET", "connections", management, none, list_connections, "The connections"},
  {"GET", "connections/username/{user}", management, none, list_connections,
   "A user's connections"},
  {"DELETE", "connections/username/{user}", management, none, close_connections,
   "Close a user's connections"},
  {"GET", "connections/{name}", management, none, show_connection, "A connection"},
  {"DELETE", "connections/{name}", management, none, close_connections, "Close a connection"},
  {"GET", "connections/{name}/channels", management, none, list_channels,
   "A connection's channels"},
  {"GET", "channels", management, none, list_channels, "The channels"},
  {"GET", "channels/{channel}", management, none, show_channel, "A channel"},
  {"GET", "consumers", management, none, list_consumers, "The consumers"},
  {"GET", "consumers/{vhost}", management, view, list_consumers, "A virtual host's consumers"},

  {"GET", "exchanges", management, none, list_exchanges, "The exchanges"},
  {"GET", "exchanges/{vhost}", management, view, list_exchanges, "A virtual host's exchanges"},
  {"GET", "exchanges/{vhost}/{name}", management, view, show_exchange, "An exchange"},
  {"PUT", "exchanges/{vhost}/{name}", management, use, put_destination, "Declare an exchange",
   kinds::exchanges},
  {"DELETE", "exchanges/{vhost}/{name}", management, use, delete_exchange, "Delete an exchange",
   kinds::exchanges},
  {"GET", "exchanges/{vhost}/{source}/bindings/source", management, view, list_bindings,
   "The bindings from an exchange"},
  {"GET", "exchanges/{vhost}/{exchange}/bindings/destination", management, view, list_bindings,
   "The bindings to an exchange"},
  {"POST", "exchanges/{vhost}/{name}/publish", management, use, publish, "Publish a message"},
  {"POST", "exchanges/{vhost}/{name}/routes", management, view, probe_routing,
   "Where a message would go"},
  {"GET", "exchanges/{vhost}/{name}/tail", management, use, tail_exchange,
   "What is being published to an exchange"},

  {"GET", "queues", management, none, list_queues, "The queues"},
  {"GET", "queues/{vhost}", management, view, list_queues, "A virtual host's queues"},
  {"GET", "queues/{vhost}/{name}", management, view, show_queue, "A queue"},
  {"PUT", "queues/{vhost}/{name}", management, use, put_destination, "Declare a queue",
   kinds::queues},
  {"DELETE", "queues/{vhost}/{name}", management, use, delete_queue, "Delete a queue",
   kinds::queues},
  {"GET", "queues/{vhost}/{queue}/bindings", management, view, list_bindings,
   "The bindings to a queue"},
  {"DELETE", "queues/{vhost}/{name}/contents", management, use, purge_queue, "Purge a queue"},
  {"POST", "queues/{vhost}/{name}/get", management, use, get_messages, "Take messages"},
  {"GET", "queues/{vhost}/{name}/tail", management, use, tail_queue, "What is entering a queue"},
  {"DELETE", "receipts/{receipt}", management, none, settle_receipt, "Settle held messages"},

  {"GET", "queues/{vhost}/{name}/messages", management, use, browse_messages, "Look into a queue"},
  {"POST", "queues/{vhost}/{name}/messages/{sequence}/replay", management, use, edit_and_replay,
   "Edit a parked message and replay it"},
  {"POST", "queues/{vhost}/{name}/jobs", management, use, start_job,
   "Count, replay, move or delete messages"},
  {"GET", "parked", management, none, list_parked, "The parked messages, by queue and cause"},
  {"GET", "parked/{vhost}", management, view, list_parked, "The same in a virtual host"},
  {"GET", "jobs", management, none, list_jobs, "The jobs, newest first"},
  {"GET", "jobs/{id}", management, none, show_job, "A job and its progress"},
  {"DELETE", "jobs/{id}", management, none, cancel_job, "Cancel a job"},

  {"GET", "journeys", management, none, list_journeys, "Search the journeys, newest first"},
  {"GET", "journeys/{id}", management, none, show_journey, "Where a message is, and has been"},
  {"GET", "trace", monitoring, none, show_trace, "The trace's settings, log, store and latency"},

  {"GET", "retry-policies", management, none, list_items, "The retry policies",
   kinds::retry_policies},
  {"GET", "retry-policies/{name}", management, none, show_item, "A retry policy",
   kinds::retry_policies},
  {"PUT", "retry-policies/{name}", administrator, none, put_item, "Set a retry policy",
   kinds::retry_policies},
  {"DELETE", "retry-policies/{name}", administrator, none, delete_item, "Delete a retry policy",
   kinds::retry_policies},

  {"GET", "hooks", administrator, none, list_items, "The webhooks", kinds::hooks},
  {"GET", "hooks/{name}", administrator, none, show_item, "A webhook", kinds::hooks},
  {"PUT", "hooks/{name}", administrator, none, put_item, "Set a webhook", kinds::hooks},
  {"DELETE", "hooks/{name}", administrator, none, delete_item, "Delete a webhook", kinds::hooks},

  {"GET", "systems", management, view, list_items, "The systems", kinds::systems},
  {"GET", "systems/{address}", management, view, show_item, "A system", kinds::systems},
  {"PUT", "systems/{address}", administrator, none, put_bus_item, "Set a system", kinds::systems},
  {"DELETE", "systems/{address}", administrator, none, delete_item, "Delete a system",
   kinds::systems},
  {"POST", "systems/{address}/pause", policymaker, administer, pause_system,
   "Hold a system's deliveries"},
  {"POST", "systems/{address}/resume", policymaker, administer, resume_system,
   "Deliver to a system again"},
  {"POST", "systems/{address}/restart-connectors", administrator, none, restart_connectors,
   "Have a system's connectors start anew"},
  {"GET", "adapters", management, view, list_adapters, "The health of adapters and publications"},
  {"GET", "adapters/{address}", management, view, show_adapter, "The health of one"},
  {"DELETE", "adapters/{address}", administrator, none, forget_adapter,
   "Forget an adapter that is offline"},
  {"POST", "adapters/{address}/restart", administrator, none, order_adapter, "Restart an adapter"},
  {"POST", "adapters/{address}/retry", administrator, none, order_adapter,
   "Run the failed step of its command again"},
  {"POST", "adapters/{address}/unblock", administrator, none, order_adapter,
   "Give up its command"},
  {"POST", "adapters/{address}/commands", administrator, none, command_adapter,
   "Send it a command in the name of a system"},
  {"GET", "adapters/{address}/results", administrator, none, list_results,
   "The results of its last commands, newest first"},
  {"POST", "adapters/{address}/enrol", administrator, none, enrol_adapter,
   "Issue a one-time token that gives an adapter its settings"},
  {"POST", "adapters/{address}/revoke", administrator, none, revoke_adapter,
   "Cut an adapter's link until it is enrolled again"},
  {"GET", "groups", management, view, list_groups, "The groups", kinds::groups},
  {"GET", "groups/{name}", management, view, show_item, "A group", kinds::groups},
  {"PUT", "groups/{name}", administrator, none, put_bus_item, "Set a group", kinds::groups},
  {"DELETE", "groups/{name}", administrator, none, delete_item, "Delete a group", kinds::groups},
  {"GET", "routes", management, view, list_items, "The routes", kinds::routes},
  {"GET", "routes/{name}", management, view, show_item, "A route", kinds::routes},
  {"PUT", "routes/{name}", administrator, none, put_bus_item, "Set a route", kinds::routes},
  {"DELETE", "routes/{name}", administrator, none, delete_item, "Delete a route", kinds::routes},
  {"POST", "route-tests", administrator, none, test_route, "Try the routes on a sample"},
  {"GET", "error-codes", management, view, list_error_codes, "The added error codes",
   kinds::error_codes},
  {"GET", "error-codes/{code}", management, view, show_item, "An error code", kinds::error_codes},
  {"PUT", "error-codes/{code}", administrator, none, put_bus_item, "Set an error code",
   kinds::error_codes},
  {"DELETE", "error-codes/{code}", administrator, none, delete_item, "Delete an error code",
   kinds::error_codes},
  {"GET", "buckets", administrator, none, list_items, "The buckets", kinds::buckets},
  {"GET", "buckets/{name}", administrator, none, show_item, "A bucket", kinds::buckets},
  {"PUT", "buckets/{name}", administrator, none, put_bus_item, "Set a bucket", kinds::buckets},
  {"DELETE", "buckets/{name}", administrator, none, delete_item, "Delete a bucket", kinds::buckets},
  {"GET", "buckets/{name}/files", administrator, none, list_files, "A page of a bucket's files"},
  {"GET", "buckets/{name}/files/{key}", administrator, none, show_file, "A file's details"},
  {"DELETE", "buckets/{name}/files/{key}", administrator, none, delete_file, "Delete a file"},
  {"GET", "buckets/{name}/files/{key}/content", administrator, none, download_file,
   "Download a file"},
  {"PUT", "buckets/{name}/files/{key}/content", administrator, none, upload_file, "Upload a file"},
  {"GET", "backup", administrator, none, download_backup, "Take a backup, and download it"},
  {"GET", "schedules", administrator, none, list_schedules, "The schedules and their last runs"},
  {"GET", "schedules/{name}", administrator, none, show_item, "A schedule", kinds::schedules},
  {"PUT", "schedules/{name}", administrator, none, put_bus_item, "Set a schedule",
   kinds::schedules},
  {"DELETE", "schedules/{name}", administrator, none, delete_item,
   "Delete a schedule, or reset a built-in one", kinds::schedules},
  {"POST", "schedules/{name}/run", administrator, none, run_schedule, "Run a schedule now"},

  {"GET", "alerts", monitoring, none, list_alerts, "The alerts, newest first"},
  {"GET", "alert-kinds", monitoring, none, list_alert_kinds, "What each alert means"},
  {"GET", "silences", monitoring, none, list_silences, "The silences, newest first"},
  {"POST", "silences", monitoring, none, add_silence, "Silence some alerts for a time"},
  {"DELETE", "silences/{id}", monitoring, none, end_silence, "End a silence"},
  {"GET", "alert-rules", administrator, none, list_items, "The rules of alerts",
   kinds::alert_rules},
  {"GET", "alert-rules/{kind}", administrator, none, show_item, "A rule",
   kinds::alert_rules},
  {"PUT", "alert-rules/{kind}", administrator, none, put_bus_item, "Set a rule",
   kinds::alert_rules},
  {"DELETE", "alert-rules/{kind}", administrator, none, delete_item, "Delete a rule",
   kinds::alert_rules},
  {"GET", "alert-receivers", administrator, none, list_items, "Where alerts go",
   kinds::alert_receivers},
  {"GET", "alert-receivers/{name}", administrator, none, show_item, "A receiver",
   kinds::alert_receivers},
  {"PUT", "alert-receivers/{name}", administrator, none, put_bus_item, "Set a receiver",
   kinds::alert_receivers},
  {"DELETE", "alert-receivers/{name}", administrator, none, delete_item, "Delete a receiver",
   kinds::alert_receivers},
  {"POST", "alert-receivers/{name}/test", administrator, none, test_receiver,
   "Send a receiver a test"},
  {"GET", "telegram-bots", administrator, none, list_items, "The Telegram bots",
   kinds::telegram_bots},
  {"GET", "telegram-bots/{name}", administrator, none, show_item, "A bot",
   kinds::telegram_bots},
  {"PUT", "telegram-bots/{name}", administrator, none, put_bus_item, "Set a bot",
   kinds::telegram_bots},
  {"DELETE", "telegram-bots/{name}", administrator, none, delete_item, "Delete a bot",
   kinds::telegram_bots},

  {"GET", "bindings", management, none, list_bindings, "The bindings"},
  {"GET", "bindings/{vhost}", management, view, list_bindings, "A virtual host's bindings"},
  {"GET", "bindings/{vhost}/e/{source}/q/{queue}", management, view, list_bindings,
   "The bindings from an exchange to a queue"},
  {"POST", "bindings/{vhost}/e/{source}/q/{queue}", management, use, add_binding, "Bind a queue"},
  {"GET", "bindings/{vhost}/e/{source}/q/{queue}/{props}", management, view, show_binding,
   "A binding to a queue"},
  {"DELETE", "bindings/{vhost}/e/{source}/q/{queue}/{props}", management, use, delete_binding,
   "Unbind a queue"},
  {"GET", "bindings/{vhost}/e/{source}/e/{exchange}", management, view, list_bindings,
   "The bindings between two exchanges"},
  {"POST", "bindings/{vhost}/e/{source}/e/{exchange}", management, use, add_binding,
   "Bind an exchange"},
  {"GET", "bindings/{vhost}/e/{source}/e/{exchange}/{props}", management, view, show_binding,
   "A binding to an exchange"},
  {"DELETE", "bindings/{vhost}/e/{source}/e/{exchange}/{props}", management, use, delete_binding,
   "Unbind an exchange"},

  {"GET", "users", administrator, none, list_users, "The users"},
  {"GET", "users/without-permissions", administrator, none, list_users_without_rights,
   "The users with no rights anywhere"},
  {"POST", "users/bulk-delete", administrator, none, delete_users, "Delete several users"},
  {"GET", "users/{name}", administrator, none, show_user, "A user"},
  {"PUT", "users/{name}", administrator, none, put_item, "Add or change a user", kinds::users},
  {"DELETE", "users/{name}", administrator, none, delete_item, "Delete a user", kinds::users},
  {"GET", "users/{user}/permissions", administrator, none, list_items, "A user's permissions",
   kinds::permissions},
  {"GET", "users/{user}/topic-permissions", administrator, none, list_items,
   "A user's topic permissions", kinds::topic_permissions},
  {"GET", "permissions", administrator, none, list_items, "The permissions", kinds::permissions},
  {"GET", "permissions/{vhost}/{user}", administrator, none, show_item, "A permission",
   kinds::permissions},
  {"PUT", "permissions/{vhost}/{user}", administrator, none, put_item, "Give a permission",
   kinds::permissions},
  {"DELETE", "permissions/{vhost}/{user}", administrator, none, delete_item,
   "Withdraw a permission", kinds::permissions},
  {"GET", "topic-permissions", administrator, none, list_items, "The topic permissions",
   kinds::topic_permissions},
  {"GET", "topic-permissions/{vhost}/{user}", administrator, none, show_items,
   "A user's topic permissions in a virtual host", kinds::topic_permissions},
  {"PUT", "topic-permissions/{vhost}/{user}", administrator, none, put_item,
   "Limit the routing keys on an exchange", kinds::topic_permissions},
  {"DELETE", "topic-permissions/{vhost}/{user}", administrator, none, delete_item,
   "Lift a user's limits on routing keys", kinds::topic_permissions},
  {"GET", "topic-permissions/{vhost}/{user}/{exchange}", administrator, none, show_item,
   "A topic permission", kinds::topic_permissions},
  {"PUT", "topic-permissions/{vhost}/{user}/{exchange}", administrator, none, put_item,
   "Limit the routing keys on that exchange", kinds::topic_permissions},
  {"DELETE", "topic-permissions/{vhost}/{user}/{exchange}", administrator, none, delete_item,
   "Lift the limit on one exchange", kinds::topic_permissions},
  {"GET", "tokens", management, none, list_tokens, "The caller's tokens, or everyone's"},
  {"POST", "tokens", management, none, issue_token, "Issue a token"},
  {"DELETE", "tokens/{id}", management, none, revoke_token, "Revoke a token"},
  {"GET", "audit", administrator, none, list_audit, "Who changed what, newest first"},

  {"GET", "policies", management, none, list_items, "The policies", kinds::policies},
  {"GET", "policies/{vhost}", management, administer, list_items, "A virtual host's policies",
   kinds::policies},
  {"GET", "policies/{vhost}/{name}", policymaker, administer, show_item, "A policy",
   kinds::policies},
  {"PUT", "policies/{vhost}/{name}", policymaker, administer, put_item, "Set a policy",
   kinds::policies},
  {"DELETE", "policies/{vhost}/{name}", policymaker, administer, delete_item, "Delete a policy",
   kinds::policies},
  {"GET", "operator-policies", management, none, list_items, "The operators' policies",
   kinds::operator_policies},
  {"GET", "operator-policies/{vhost}", management, administer, list_items,
   "A virtual host's operator policies", kinds::operator_policies},
  {"GET", "operator-policies/{vhost}/{name}", policymaker, administer, show_item,
   "An operator's policy", kinds::operator_policies},
  {"PUT", "operator-policies/{vhost}/{name}", administrator, none, put_item,
   "Set an operator's policy", kinds::operator_policies},
  {"DELETE", "operator-policies/{vhost}/{name}", administrator, none, delete_item,
   "Delete an operator's policy", kinds::operator_policies},

  {"GET", "definitions", administrator, none, export_definitions, "Export the definitions"},
  {"POST", "definitions", administrator, none, import_definitions, "Apply definitions"},
  {"GET", "definitions/{vhost}", administrator, none, export_definitions,
   "Export a virtual host's definitions"},
  {"POST", "definitions/{vhost}", administrator, none, import_definitions,
   "Apply definitions to a virtual host"},
  {"GET", "definitions-history", administrator, none, list_versions, "The versions, newest first"},
  {"GET", "definitions-history/{version}", administrator, none, show_version,
   "What a version changed"},
  {"POST", "definitions-history/{version}/restore", administrator, none, restore_version,
   "Undo all later versions"},
});

// In a cluster, the main engine answers all others alone, or its handler asks for itself.
constexpr auto spreads = std::to_array<std::pair<Handler, Spread>>({
  {purge_queue, {Reach::queue}},
  {get_messages, {Reach::queue}},
  {browse_messages, {Reach::queue}},
  {edit_and_replay, {Reach::queue}},
  {start_job, {Reach::queue}},
  {tail_queue, {Reach::queue}},
  {test_aliveness, {Reach::queue}},
  {delete_queue, {.reach = Reach::queue, .only_with = {"if-empty", "if-unused"}}},
  {show_job, {Reach::job}},
  {cancel_job, {Reach::job}},

  {settle_receipt, {Reach::holder, Among::journals}},
  {show_connection, {Reach::holder, Among::clients}},
  {close_connections, {Reach::holder, Among::clients}},
  {show_channel, {Reach::holder, Among::clients}},

  {list_queues, {Reach::rows, Among::journals}},
  {list_jobs, {Reach::rows, Among::journals}},
  {list_connections, {Reach::rows, Among::clients}},
  {list_channels, {Reach::rows, Among::clients}},

  {show_overview, {Reach::survey, Among::all, survey_totals, Counts::wanted}},
  {list_hosts, {Reach::survey, Among::all, survey_hosts, Counts::wanted}},
  {show_host, {Reach::survey, Among::all, survey_hosts, Counts::wanted}},
  {list_exchanges, {Reach::survey, Among::all, survey_exchanges}},
  {show_exchange, {Reach::survey, Among::all, survey_exchanges}},
  {tail_exchange, {Reach::survey, Among::all, survey_tail}},
  {show_queue, {Reach::survey, Among::all, survey_queue}},
  {list_consumers, {Reach::survey, Among::all, survey_consumers}},
  {show_trace, {Reach::survey, Among::all, survey_trace}},
  {show_status, {Reach::survey, Among::all, survey_node, Counts::wanted}},
  {show_metrics, {Reach::survey, Among::all, survey_metrics, Counts::wanted}},
  {list_nodes, {Reach::survey, Among::all, survey_node}},
  {show_node, {Reach::survey, Among::all, survey_node}},
  {check_alarms, {Reach::survey, Among::all, survey_node}},
  {check_trace, {Reach::survey, Among::all, survey_node}},
  {show_cluster, {Reach::survey, Among::journals, survey_nothing, Counts::wanted}},
  {list_parked, {Reach::survey, Among::journals, survey_nothing, Counts::wanted}},
  // They remove no queue that has messages.
  {import_definitions, {Reach::survey, Among::journals, survey_nothing, Counts::needed, {"prune"}}},
  {restore_version, {Reach::survey, Among::journals, survey_nothing, Counts::needed}},
});
// clang-format on

}  // namespace

std::span<const Route> routes() {
  return table;
}

bool admits_viewers(const Route& route) {
  constexpr auto areas = std::to_array<Bytes>(
      {"status", "overview", "whoami", "cluster-name", "openapi.json", "alerts", "parked",
       "journeys", "systems", "adapters", "groups", "error-codes", "alert-kinds", "silences"});
  return route.method == "GET" && route.role != administrator &&
         std::ranges::count(areas, route.path.substr(0, route.path.find('/'))) > 0;
}

bool takes_dry_run(const Route& route) {
  constexpr auto others =
      std::to_array<Handler>({add_binding, delete_binding, delete_users, pause_system,
                              resume_system, import_definitions, restore_version});
  return route.method != "GET" &&
         (route.kind != nullptr || std::ranges::count(others, route.handler) > 0);
}

Spread spread_of(const Route& route) {
  if (route.path == "connections/{name}/channels") {  // a list, but of one connection
    return {Reach::holder, Among::clients};
  }
  const auto* found = std::ranges::find(spreads, route.handler, &std::pair<Handler, Spread>::first);
  return found != spreads.end() ? found->second : Spread();
}

std::vector<Bytes> segments_of(const Route& route) {
  std::vector<Bytes> segments;
  for (Bytes rest = route.path; !rest.empty();) {
    segments.push_back(rest.substr(0, rest.find('/')));
    rest.remove_prefix(std::min(segments.back().size() + 1, rest.size()));
  }
  return segments;
}

std::optional<Parameters> match(const Route& route, std::span<const std::string> segments) {
  if (std::cmp_not_equal(std::ranges::count(route.path, '/') + 1, segments.size())) {
    return std::nullopt;
  }
  Parameters parameters;
  for (auto given = segments.begin(); const Bytes wanted : segments_of(route)) {
    if (wanted.starts_with('{')) {
      parameters[wanted.substr(1, wanted.size() - 2)] = *given;
    } else if (wanted != *given) {
      return std::nullopt;
    }
    ++given;
  }
  return parameters;
}

}  // namespace waybill::api
