// The OpenAPI description, made from the table of routes.
#include <boost/algorithm/string/case_conv.hpp>

#include "api/call.hpp"
#include "api/handlers.hpp"
#include "base/version.hpp"

namespace waybill::api {
namespace {

json::object typed(Bytes type) {
  return {{"type", type}};
}

json::object content_of(json::object schema) {
  return {{"application/json", {{"schema", std::move(schema)}}}};
}

// Names and types.
using QueryParameters = std::vector<std::pair<Bytes, Bytes>>;

// Those of respond_with_list() and respond_with_one().
QueryParameters view_query_of(Handler handler) {
  constexpr auto metered_lists = std::to_array<Handler>(
      {list_hosts, list_connections, list_channels, list_exchanges, list_queues});
  constexpr auto metered_things = std::to_array<Handler>(
      {show_overview, show_host, show_connection, show_channel, show_exchange, show_queue});
  constexpr auto lists = std::to_array<Handler>(
      {list_parked, list_jobs, list_nodes, list_consumers, list_bindings, list_items, show_items,
       list_limits, list_users, list_users_without_rights, list_tokens, list_alerts,
       list_alert_kinds, list_silences, list_adapters, list_groups, list_error_codes,
       list_nothing});
  constexpr auto things =
      std::to_array<Handler>({show_node, show_binding, show_item, show_user, show_adapter});
  const auto is_among = [&](const auto& some) { return std::ranges::count(some, handler) > 0; };
  QueryParameters query;
  if (is_among(lists) || is_among(metered_lists)) {
    query = {{"page", "integer"},      {"page_size", "integer"}, {"name", "string"},
             {"use_regex", "boolean"}, {"sort", "string"},       {"sort_reverse", "boolean"}};
  }
  if (is_among(metered_things) || is_among(metered_lists)) {
    for (const Bytes name : {"msg_rates_age", "msg_rates_incr", "lengths_age", "lengths_incr"}) {
      query.emplace_back(name, "integer");
    }
  }
  if (!query.empty() || is_among(things)) {
    query.emplace_back("columns", "string");
  }
  return query;
}

QueryParameters query_of(const Route& route) {
  static const std::map<Handler, QueryParameters> own{
      {show_metrics, {{"queues", "integer"}}},
      {list_alerts, {{"kind", "string"}, {"state", "string"}}},
      {list_adapters, {{"state", "string"}}},
      {list_groups, {{"all", "boolean"}}},
      {list_error_codes, {{"built_in", "boolean"}}},
      {delete_queue, {{"if-empty", "boolean"}, {"if-unused", "boolean"}}},
      {delete_exchange, {{"if-unused", "boolean"}}},
      {settle_receipt, {{"requeue", "boolean"}}},
      {browse_messages,
       {{"state", "string"},
        {"id", "string"},
        {"header", "string"},
        {"text", "string"},
        {"since", "string"},
        {"until", "string"},
        {"cause", "string"},
        {"sequences", "string"},
        {"limit", "integer"},
        {"truncate", "integer"},
        {"encoding", "string"},
        {"after", "string"},
        {"export", "boolean"}}},
      {show_job, {{"wait", "integer"}}},
      {show_journey, {{"source", "string"}, {"vhost", "string"}, {"sequence", "integer"}}},
      {list_journeys,
       {{"id", "string"},
        {"correlation_id", "string"},
        {"object_id", "string"},
        {"data_type", "string"},
        {"source", "string"},
        {"recipient", "string"},
        {"vhost", "string"},
        {"state", "string"},
        {"since", "string"},
        {"until", "string"},
        {"limit", "integer"},
        {"after", "string"}}},
      {list_files, {{"prefix", "string"}, {"after", "string"}, {"limit", "integer"}}},
      {list_audit,
       {{"limit", "integer"},
        {"before", "integer"},
        {"user", "string"},
        {"action", "string"},
        {"since", "string"},
        {"until", "string"}}},
      {show_status, {{"members", "integer"}, {"member", "string"}, {"tiles", "string"}}},
      {tail_exchange, {{"after", "integer"}, {"routing_key", "string"}}},
      {tail_queue, {{"after", "integer"}, {"routing_key", "string"}}},
      {list_versions, {{"kind", "string"}, {"name", "string"}}},
      {export_definitions, {{"secrets", "boolean"}, {"native", "boolean"}}},
      {import_definitions, {{"prune", "boolean"}, {"report", "boolean"}}}};
  QueryParameters query = view_query_of(route.handler);
  if (const auto found = own.find(route.handler); found != own.end()) {
    query.insert(query.end(), found->second.begin(), found->second.end());
  }
  if (takes_dry_run(route)) {
    query.emplace_back("dry_run", "boolean");
  }
  return query;
}

json::object describe(const Route& route) {
  json::array parameters;
  for (const Bytes segment : segments_of(route)) {
    if (segment.starts_with('{')) {
      parameters.push_back({{"name", segment.substr(1, segment.size() - 2)},
                            {"in", "path"},
                            {"required", true},
                            {"schema", typed("string")}});
    }
  }
  for (const auto& [name, type] : query_of(route)) {
    parameters.push_back({{"name", name}, {"in", "query"}, {"schema", typed(type)}});
  }
  const json::object refusal{{"$ref", "#/components/responses/Refusal"}};
  json::object operation{{"summary", route.summary},
                         {"tags", json::array{segments_of(route).front()}},
                         {"x-tag", engine::role_names.at(std::to_underlying(route.role))},
                         {"parameters", parameters},
                         {"responses", {{"2XX", {{"description", "Done"}}}, {"4XX", refusal}}}};
  if (route.scope == Scope::anyone) {
    operation.erase("x-tag");
    operation["security"] = json::array();
  } else if (route.scope != Scope::none) {
    operation["x-vhost-access"] = true;
  }
  if (admits_viewers(route)) {
    operation["x-viewer"] = true;
  }
  if (route.handler == upload_file) {
    operation["requestBody"] = {{"content", {{"*/*", json::object()}}}};
  } else if (route.method == "PUT" || route.method == "POST") {
    operation["requestBody"] = {{"content", content_of(typed("object"))}};
  }
  return operation;
}

json::object components() {
  const json::object error{
      {"type", "object"},
      {"required", json::array{"error", "reason"}},
      {"properties",
       {{"error", typed("string")}, {"reason", typed("string")}, {"field", typed("string")}}}};
  return {
      {"securitySchemes",
       {{"password", {{"type", "http"}, {"scheme", "basic"}}},
        {"token", {{"type", "http"}, {"scheme", "bearer"}}}}},
      {"responses", {{"Refusal", {{"description", "Refused"}, {"content", content_of(error)}}}}}};
}

}  // namespace

Result<> show_openapi(const CallRef& call) {
  json::object paths;
  for (const Route& route : routes()) {
    json::value& path = paths[fmt::format("/api/{}", route.path)];
    json::object& operations = path.is_object() ? path.get_object() : path.emplace_object();
    operations[boost::to_lower_copy(std::string(route.method))] = describe(route);
  }
  const json::array security{json::object{{"password", json::array()}},
                             json::object{{"token", json::array()}}};
  call->respond(200, {{"openapi", "3.0.3"},
                      {"info", {{"title", "Waybill"}, {"version", version()}}},
                      {"security", security},
                      {"paths", paths},
                      {"components", components()}});
  return {};
}

}  // namespace waybill::api
