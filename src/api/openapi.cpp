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
  const json::object refusal{{"$ref", "#/components/responses/Refusal"}};
  json::object operation{{"summary", route.summary},
                         {"tags", json::array{segments_of(route).front()}},
                         {"x-tag", engine::role_names.at(std::to_underlying(route.role))},
                         {"parameters", parameters},
                         {"responses", {{"2XX", {{"description", "Done"}}}, {"4XX", refusal}}}};
  if (route.scope != Scope::none) {
    operation["x-vhost-access"] = true;
  }
  if (route.method == "PUT" || route.method == "POST") {
    operation["requestBody"] = {{"content", content_of(typed("object"))}};
  }
  return operation;
}

json::object components() {
  const json::object error{
      {"type", "object"},
      {"required", json::array{"error", "reason"}},
      {"properties", {{"error", typed("string")}, {"reason", typed("string")}, {"field", typed("string")}}}};
  return {{"securitySchemes",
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
  const json::array security{json::object{{"password", json::array()}}, json::object{{"token", json::array()}}};
  call->respond(200, {{"openapi", "3.0.3"},
                      {"info", {{"title", "Waybill"}, {"version", version()}}},
                      {"security", security},
                      {"paths", paths},
                      {"components", components()}});
  return {};
}

}  // namespace waybill::api
