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
std::vector<std::pair<Bytes, Bytes>> query_of(const Route& route) {
  constexpr auto lists = std::to_array<Handler>(
      {list_parked,      list_jobs,      list_nodes,     list_hosts,  list_connections,
       list_channels,    list_consumers, list_exchanges, list_queues, list_bindings,
       list_items,       list_limits,    list_users,     list_tokens, list_alerts,
       list_alert_kinds, list_silences,  list_adapters,  list_groups, list_error_codes});
  const Handler handler = route.handler;
  if (std::ranges::count(lists, handler) > 0) {
    std::vector<std::pair<Bytes, Bytes>> query{{"page", "integer"},  {"page_size", "integer"},
                                               {"name", "string"},   {"use_regex", "boolean"},
                                               {"sort", "string"},   {"sort_reverse", "boolean"},
                                               {"columns", "string"}};
    if (handler == list_alerts) {
      query.emplace_back("kind", "string");
    }
    if (handler == list_alerts || handler == list_adapters) {
      query.emplace_back("state", "string");
    } else if (handler == list_groups || handler == list_error_codes) {
      query.emplace_back(handler == list_groups ? "all" : "built_in", "boolean");
    }
    return query;
  }
  if (handler == show_queue || handler == show_exchange || handler == show_host ||
      handler == show_overview) {
    return {{"columns", "string"},
            {"msg_rates_age", "integer"},
            {"msg_rates_incr", "integer"},
            {"lengths_age", "integer"},
            {"lengths_incr", "integer"}};
  }
  static const std::map<Handler, std::vector<std::pair<Bytes, Bytes>>> others{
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
  const auto found = others.find(handler);
  return found != others.end() ? found->second : std::vector<std::pair<Bytes, Bytes>>();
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
  auto query = query_of(route);
  if (takes_dry_run(route)) {
    query.emplace_back("dry_run", "boolean");
  }
  for (const auto& [name, type] : query) {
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
