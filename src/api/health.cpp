// The status, and health checks: those are 200 if all is well, and 503 with the reason if not.
#include <boost/algorithm/string/case_conv.hpp>

#include "api/handlers.hpp"
#include "api/nodes.hpp"
#include "base/text.hpp"

namespace waybill::api {
namespace {

Result<> report(const CallRef& call, bool is_well, Bytes reason, json::object facts = {}) {
  facts["status"] = is_well ? "ok" : "failed";
  if (!is_well) {
    facts["reason"] = reason;
  }
  call->respond(is_well ? 200 : 503, facts);
  return {};
}

std::optional<std::string> first_of(const std::vector<operations::Node>& nodes,
                                    std::optional<std::string> operations::Node::* error) {
  const auto found = std::ranges::find_if(nodes, [&](const auto& one) { return !!(one.*error); });
  return found != nodes.end() ? (*found).*error : std::nullopt;
}

}  // namespace

Result<> show_status(const CallRef& call) {
  const auto most = call->query_number("members", 1000, 0, INT32_MAX);
  WAYBILL_TRY(most);
  const Server& server = call->server();
  const operations::Shown shown{static_cast<size_t>(*most), call->query("member"),
                                call->query("tiles")};
  const auto status = operations::Status::of(server.bus(), *server.roster, measure_nodes(*call),
                                             measure_database(*call), shown);
  WAYBILL_TRY(status.check_shown());
  call->respond(200, status.to_json());
  return {};
}

Result<> check_alarms(const CallRef& call) {
  const std::vector<operations::Node> nodes = measure_nodes(*call);
  if (std::ranges::any_of(nodes, &operations::Node::is_disk_full) ||
      call->surveyed().contains("full_journals")) {
    return report(call, false, "resource alarm(s) in effect: disk");
  }
  const auto error = first_of(nodes, &operations::Node::trace_error);
  return report(call, !error, error.value_or(""));
}

Result<> check_trace(const CallRef& call) {
  const std::vector<operations::Node> nodes = measure_nodes(*call);
  if (const auto error = first_of(nodes, &operations::Node::trace_error)) {
    return report(call, false, *error);
  }
  const auto error = first_of(nodes, &operations::Node::trace_settings_error);
  return report(call, !error, "the trace settings file is not in force: " + error.value_or(""));
}

Result<> check_in_service(const CallRef& call) {
  return report(call, !call->engine().context().stopping, "the node is stopping");
}

Result<> check_port(const CallRef& call) {
  const auto port = parse_number<uint16_t>(call->parameter("port").value());
  if (!port) {
    return fail(Errc::malformed, "'port' must be a number from 0 to 65535");
  }
  const bool listens =
      std::ranges::any_of(call->server().node.listeners,
                          [&](const auto& listener) { return listener.address.port == port; });
  return report(call, listens, "No active listener", {{listens ? "port" : "missing", *port}});
}

Result<> check_protocol(const CallRef& call) {
  static const std::map<Bytes, Bytes> other_names{{"amqp091", "amqp"},
                                                  {"amqp0-9-1", "amqp"},
                                                  {"amqps", "amqp/ssl"},
                                                  {"stomps", "stomp/ssl"},
                                                  {"mqtts", "mqtt/ssl"},
                                                  {"web-stomp", "http/web-stomp"},
                                                  {"web-stomp/ssl", "https/web-stomp"},
                                                  {"web-mqtt", "http/web-mqtt"},
                                                  {"web-mqtt/ssl", "https/web-mqtt"}};
  std::string asked = boost::to_lower_copy(std::string(call->parameter("protocol").value()));
  if (asked.ends_with("/tls")) {
    asked.replace(asked.size() - 3, 3, "ssl");
  }
  const Bytes protocol = other_names.contains(asked) ? other_names.at(asked) : asked;
  const bool listens = std::ranges::count(call->server().node.listeners, protocol,
                                          &NodeFacts::Listener::protocol) > 0;
  return report(call, listens, "No active listener",
                {{listens ? "protocol" : "missing", protocol}});
}

Result<> check_certificate(const CallRef& call) {
  static const std::map<Bytes, int> days_in{
      {"days", 1}, {"weeks", 7}, {"months", 30}, {"years", 365}};
  const auto within = parse_number<uint16_t>(call->parameter("within").value());
  const auto unit = days_in.find(call->parameter("unit").value());
  if (!within || unit == days_in.end()) {
    return fail(Errc::malformed,
                "'within' must be a number, and 'unit' days, weeks, months or years");
  }
  const Time until =
      call->engine().context().clock.now() + std::chrono::days(*within * unit->second);
  return report(call, call->server().node.certificate_expiry().value_or(until) >= until,
                "Certificates expiring");
}

}  // namespace waybill::api
